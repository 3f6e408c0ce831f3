#pragma once

#include <atomic>

#include "sdk/entry.hpp"

namespace warpwave::sdk {

// Lets threads into a tool's code until it is closed.
class Gate {
  public:
    bool is_open() const { return is_open_; }

    // Runs `code` unless the gate is closed.
    void pass(const auto& code) noexcept {
        const Visit visit(*this);
        if (is_open_) call_tool(code);
    }

    // Waits, within the stall limit, for the other threads that are inside.
    void close();

    void forget_other_threads() { visits_ = visits_of_this_thread(); }

  private:
    struct Visit {
        explicit Visit(Gate& entered);
        Visit(const Visit&) = delete;
        Visit& operator=(const Visit&) = delete;
        ~Visit();

        Gate& gate;
        const Visit* outer;
    };

    int visits_of_this_thread() const;

    static thread_local const Visit* innermost_visit;
    std::atomic<bool> is_open_{true};
    alignas(64) std::atomic<int> visits_{0};
};

}  // namespace warpwave::sdk
