#pragma once

#include <roctracer/roctracer.h>

#include <cstdint>
#include <string_view>

// What each domain has, and what its operations are called. A function that is given a domain or
// an operation that does not exist throws a Failure.
namespace warpwave::roctracer {

constexpr std::uint32_t max_operations = 512;  // in one domain

// The kinds of HIP_OPS, which HIP takes from OpenCL's command types.
enum class Kind : std::uint32_t {
    none = 0,
    kernel = 0x11F0,
    device_to_host = 0x11F3,
    host_to_device = 0x11F4,
    device_to_device = 0x11F5,
    fill = 0x1207,
};

// The operations of one domain from `first` to just before `end`.
struct Operations {
    activity_domain_t domain;
    std::uint32_t first;
    std::uint32_t end;
};

Operations whole_domain(std::uint32_t domain);
Operations one_operation(std::uint32_t domain, std::uint32_t op);

// They throw a Failure if we never report any of the operations in that way.
void check_has_callbacks(Operations operations);
void check_has_activity(Operations operations);

const char* operation_name(std::uint32_t domain, std::uint32_t op, std::uint32_t kind);

struct NamedOperation {
    std::uint32_t op = 0;
    Kind kind{};
};
NamedOperation find_operation(std::uint32_t domain, std::string_view name);

}  // namespace warpwave::roctracer
