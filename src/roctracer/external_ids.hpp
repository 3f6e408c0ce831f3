#pragma once

#include <cstdint>
#include <optional>

// This thread's stack of external correlation ids.
namespace warpwave::roctracer {

void push_external_id(std::uint64_t id);

// Both give nothing if the stack is empty.
std::optional<std::uint64_t> pop_external_id();
std::optional<std::uint64_t> innermost_external_id();

}  // namespace warpwave::roctracer
