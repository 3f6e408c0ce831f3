#pragma once

#include <optional>
#include <string>

#include "runtime/observer.hpp"

namespace warpwave::amd {

struct KernelIds {
    KernelId kernel{};
    SymbolId symbol{};
};

// By the address of its descriptor. Both are none if it is unknown.
KernelIds kernel_at(std::uint64_t descriptor);

// 0 if it is unknown.
std::size_t argument_bytes_of(std::uint64_t descriptor);

struct LoadedCode {
    CodeObjectId id;
    std::uint64_t address;
    std::uint64_t size_bytes;

    bool holds(std::uint64_t place) const { return place - address < size_bytes; }
};

// For the address of a PC sample. Under the command, the trace gets the object's image.
std::optional<LoadedCode> sampled_code_at(std::uint64_t address);

// Before HSA shuts down, and after.
void report_all_unloads();
void forget_executables();

// Follows the functions that HIP programs register for their kernels.
void install_registration_hooks();
std::optional<runtime::HostFunction> host_function_of(const std::string& kernel_name);

// Symbols name a kernel's descriptor, whose name is the kernel's with this after it.
inline std::string without_descriptor_suffix(const std::string& name) {
    return name.ends_with(".kd") ? name.substr(0, name.size() - 3) : name;
}

}  // namespace warpwave::amd
