#pragma once

#include <cstdint>
#include <string>

#include "base/error.hpp"

namespace warpwave::counters {

// Why something cannot be counted. The message names the cause and the remedy.
class Refusal : public Error {
  public:
    enum class Cause : std::uint8_t {
        unknown_agent,
        no_counters,  // the agent has none at all, or none for this use
        unknown_counter,
        not_on_agent,    // the counter is another agent's, or does not serve this use
        bad_definition,  // its syntax, an unknown name or a cycle
        bad_shape,
        name_taken,
        bad_interval,
        too_many,   // for one pass
        forbidden,  // a permission is missing
        busy,       // the hardware is counting something else
        runtime_not_started,
        old_driver,
        failed,
    };

    Refusal(Cause cause, const std::string& message) : Error(message), cause_(cause) {}

    Cause cause() const { return cause_; }

  private:
    Cause cause_;
};

}  // namespace warpwave::counters
