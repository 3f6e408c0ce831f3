#pragma once

#include <pthread.h>

#include <memory>

#include "base/immortal.hpp"

namespace warpwave::counters {

// Like immortal(), but a forked child gets a new object, built over its parent's.
template <typename Object>
Object& per_process() {
    [[maybe_unused]] static const int once =
        (immortal<Object>(),
         pthread_atfork(nullptr, nullptr, [] { std::construct_at(&immortal<Object>()); }));
    return immortal<Object>();
}

}  // namespace warpwave::counters
