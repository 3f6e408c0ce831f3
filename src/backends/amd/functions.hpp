#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/context.hpp"

// The functions of AMD's runtimes and libraries. A call passes through its wrapper (which traces
// it), a hook if it has one (which follows kernels, copies and the like), and the real function.
namespace warpwave::amd {

// Named as the tables in src/records/apis, and in the order of their topics.
enum class Family : std::uint8_t {
    hip_runtime,
    hip_compiler,
    hsa_core,
    hsa_amd_ext,
    hsa_image_ext,
    hsa_finalize_ext,
    rccl,
    rocdecode,
    rocjpeg,
};
constexpr std::size_t family_count = number(Family::rocjpeg) + 1;

constexpr runtime::Topic topic_of(Family family) {
    return static_cast<runtime::Topic>(index_of(records::Api::hip_runtime) + number(family));
}
static_assert(api_of(topic_of(Family::hsa_core)) == records::Api::hsa_core &&
              api_of(topic_of(Family::rocjpeg)) == records::Api::rocjpeg);

struct Function {
    Family family;
    std::uint16_t operation;
    std::int16_t stream_offset;  // among its arguments, or -1
    bool waits;                  // when it returns, the program may know that work has finished
    bool uses_thread_stream;     // as its default stream
    std::string_view name;
    void* wrapper;
    void* entry;  // of HIP: calls through the table that stands in for the runtime's own
};

// By operation.
std::span<const Function> functions_of(Family family);

struct Route {
    void* real;
    void* hook;
    void* next;  // one of those two
};

constexpr std::size_t most_functions = 512;
inline constinit std::array<std::array<Route, most_functions>, family_count> routes{};

inline Route& route(Family family, std::size_t operation) {
    return routes[number(family)][operation];
}

// Set it before the function is wrapped.
template <typename Signature>
void set_hook(Family family, std::size_t operation, Signature* hook) {
    route(family, operation).hook = reinterpret_cast<void*>(hook);
}

// Tells the runtime the names of the first `count` functions, unless it knows the family.
void define_operations(Family family, std::size_t count);

// Takes the real function from a table's entry, and leaves the wrapper there. Null stays null.
void wrap(Family family, std::size_t operation, void*& entry);

// Both, for entries in the order of the operations. Any beyond those that we know are left alone.
void wrap_all(Family family, std::span<void*> entries);

}  // namespace warpwave::amd
