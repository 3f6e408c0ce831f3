#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

// Reads the program's memory through the kernel, so that a bad address is not a crash: a pointer
// among a call's arguments may be uninitialised, or lead to an array of no elements.
namespace warpwave::sdk {

// Whether all of `bytes` could be filled.
bool safe_read(std::uintptr_t address, std::span<std::byte> bytes);

// The text up to its NUL, `max_length`, or the end of readable memory. None if none is readable.
std::optional<std::string> safe_read_string(std::uintptr_t address, std::size_t max_length);

}  // namespace warpwave::sdk
