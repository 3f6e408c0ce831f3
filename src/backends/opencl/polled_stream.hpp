#pragma once

#include <memory>

#include "services/catalogue/source.hpp"

namespace warpwave::opencl {

// Reads the meter at each interval, on a thread of its own. A late reading makes one longer sample.
// While `max_backlog` samples wait to be taken, further ones are lost.
std::unique_ptr<counters::Stream> poll_meter(std::unique_ptr<counters::Meter> meter,
                                             std::uint64_t interval_ns, std::size_t max_backlog);

}  // namespace warpwave::opencl
