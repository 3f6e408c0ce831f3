#pragma once

#include <roctracer/roctracer.h>

namespace warpwave::roctracer {

// Throws a Failure if the domain needs the AMD back end and that cannot be loaded. The back end
// warns if HSA has started without it.
void check_back_end(activity_domain_t domain);

// Has the open pools flushed when the program exits. Doing it again changes nothing.
void arrange_flush_at_exit();

}  // namespace warpwave::roctracer
