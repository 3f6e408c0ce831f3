#pragma once

#include <atomic>

#include "sdk/entry.hpp"

namespace warpwave::sdk {

// Lets threads into a tool's code until it is closed.
class Gate {
  public:
    bool is_open() const { return is_open_; }

    // Runs `code` unless the gate is closed, and gives whether it did.
    bool pass(const auto& code) noexcept {
        const Visit visit(*this);
        if (!is_open_) return false;
        call_tool(code);
        return true;
    }

    // Waits, within the stall limit, for the other threads that are inside.
    void close();

    void forget_other_threads() { visits_ = visits_of_this_thread(); }

    // While there is one, close() waits.
    struct Visit {
        explicit Visit(Gate& entered);
        Visit(const Visit&) = delete;
        Visit& operator=(const Visit&) = delete;
        ~Visit();

        Gate& gate;
        const Visit* outer;
    };

  private:
    int visits_of_this_thread() const;

    static thread_local const Visit* innermost_visit;
    std::atomic<bool> is_open_{true};
    alignas(64) std::atomic<int> visits_{0};
};

}  // namespace warpwave::sdk
