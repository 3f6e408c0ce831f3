#pragma once

#include <functional>

namespace warpwave::counters {

// The other side of NoReplay: while it lives, no other thread submits work.
class Exclusion {
  public:
    // Throws an Error if another thread stays inside a submission for the whole stall limit.
    Exclusion();
    Exclusion(const Exclusion&) = delete;
    Exclusion& operator=(const Exclusion&) = delete;
    ~Exclusion();

    // Those who are kept out wait only while the replay gets on. If one has given up and gone
    // ahead, this does nothing and returns false.
    static bool run_undisturbed(const std::function<void()>& work);

    static void expect_replays();
    static bool is_expected();
    static void forget_other_threads_in_child();
};

}  // namespace warpwave::counters
