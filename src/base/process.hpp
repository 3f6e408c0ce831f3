#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpwave {

// The variable's value, or "" if it is not set.
std::string environment_variable(const char* name);

void set_environment_variable(const char* name, const std::string& value);

std::string host_name();

// The words of this process's command line.
std::vector<std::string> command_line();

// Their paths, in the order of loading.
std::vector<std::string> loaded_libraries();

// The file of the loaded library that holds `address`, or "".
std::string library_holding(const void* address);

// Keeps the library that holds `address` from ever being unloaded.
void keep_loaded(const void* address);

// Writes "warpwave: <text>" as one line to standard error.
void print_message(std::string_view text);

// The non-empty pieces of `text`.
std::vector<std::string> split(std::string_view text, char separator);

// What can be allocated without swapping, or the largest number if the system does not say.
std::uint64_t available_host_bytes();

}  // namespace warpwave
