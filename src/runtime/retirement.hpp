#pragma once

#include <memory>

#include "runtime/context.hpp"

// An id retires when its call has returned and all work that bears it has been delivered.
namespace warpwave::runtime {

// The id retires when the last holder lets go. Null while nobody would be told.
struct Lifetime;
using Hold = std::shared_ptr<Lifetime>;

enum class Holder : std::uint8_t { host, work };

// Adds those who listen now to those who will be told.
void extend_lifetime(Hold& hold, CorrelationId id, Holder holder, const Audience& listeners);

inline void keep_alive(Hold& hold, CorrelationId id, Holder holder) {
    if (const Audience* listeners = audience_of(Topic::retirements)) [[unlikely]] {
        extend_lifetime(hold, id, holder, *listeners);
    } else if (hold != nullptr) [[unlikely]] {
        extend_lifetime(hold, id, holder, {});
    }
}

// Tells an observer now of every id that it is still to be told of.
void retire_remaining(Observer& observer);

void forget_lifetimes_in_child();

}  // namespace warpwave::runtime
