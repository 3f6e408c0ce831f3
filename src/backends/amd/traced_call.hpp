#pragma once

#include <optional>

#include "backends/amd/functions.hpp"
#include "backends/amd/streams.hpp"
#include "runtime/call.hpp"

namespace warpwave::amd {

// All that happens around one call. Every wrapper shares this one copy of the steps.
class TracedCall {
  public:
    // The arguments must stay readable until the call ends.
    TracedCall(const Function& function, runtime::Arguments arguments);
    TracedCall(const TracedCall&) = delete;
    TracedCall& operator=(const TracedCall&) = delete;
    ~TracedCall();

    void set_result(std::uint64_t result) {
        if (call_) call_->set_result(result);
    }

    // For a struct, which must stay readable likewise.
    void set_large_result(std::span<const std::byte> result) {
        if (call_) call_->set_large_result(result);
    }

  private:
    const Function& function_;
    std::optional<StreamUse> stream_;
    std::optional<runtime::Call> call_;
    std::optional<runtime::KeptCall> kept_call_;
};

}  // namespace warpwave::amd
