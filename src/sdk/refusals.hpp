#pragma once

#include "sdk/entry.hpp"
#include "services/catalogue/refusal.hpp"

namespace warpwave::sdk {

// For what tools probe as a matter of course.
Status status_of(const counters::Refusal& refusal);

// Also shows the message, which says more than a status can.
Status report(const counters::Refusal& refusal);

// Like entry(), and reports a Refusal.
Status counting_entry(const auto& body) noexcept {
    return entry([&]() -> Status {
        const ErrnoGuard errno_guard;
        try {
            return body();
        } catch (const counters::Refusal& refusal) {
            return report(refusal);
        }
    });
}

}  // namespace warpwave::sdk
