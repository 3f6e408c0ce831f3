#include "roctracer/hip_calls.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstring>
#include <span>

#include "base/process.hpp"
#include "records/hooks.hpp"

namespace warpwave::roctracer {
namespace {

// Later releases have the layout of HIP 6.
enum Release : std::uint8_t { hip_5, hip_6, release_count };

template <typename T>
using ByRelease = std::array<T, release_count>;

using Names = ByRelease<const char*>;

struct Argument {
    std::uint16_t source;  // the offset in the struct of the function's parameters
    std::uint16_t size;
    ByRelease<std::uint16_t> target;  // the offset in hip_api_data_t
};

constexpr std::uint8_t absent = 0xFF;

struct TransferParameters {
    Kind kind;  // unless an argument names another
    std::uint8_t unit_bytes;
    // Offsets in the struct of the function's parameters:
    std::uint8_t units;
    std::uint8_t rows;
    std::uint8_t direction;
};

struct Function {
    std::uint16_t id;
    std::uint16_t first_argument;
    std::uint8_t argument_count;
    std::uint8_t output_bytes;  // of what it returns through its first argument
    TransferParameters transfer;
};

#include "roctracer/hip_rows.inc"

static_assert(std::size(names) <= max_operations);

constexpr std::size_t phase_offset = 8;
constexpr ByRelease<std::size_t> phase_data_offset{832, 1512};  // past the struct's end in 5.2

const Function& function_of(records::Api api, std::uint32_t operation) {
    static constexpr Function unreported{};
    std::span<const Function> functions = hip_runtime_functions;
    if (api == records::Api::hip_compiler) functions = hip_compiler_functions;
    return operation < functions.size() ? functions[operation] : unreported;
}

// Asking HIP for its version would start it, and its file may have any suffix.
std::optional<Release> find_release() {
    for (const std::string& path : loaded_libraries()) {
        if (path.find(records::hip_library_stem) == std::string::npos) continue;
        void* const hip = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        const bool is_newer =
            hip == nullptr || dlsym(hip, "hipGetDevicePropertiesR0600") != nullptr;
        if (hip != nullptr) dlclose(hip);
        dlerror();
        return is_newer ? hip_6 : hip_5;
    }
    return std::nullopt;
}

// Until HIP is loaded it is taken to be the newest.
Release running_release() {
    static std::atomic<Release> known{release_count};
    if (known != release_count) return known;
    const std::optional<Release> found = find_release();
    if (found) known = *found;
    return found.value_or(hip_6);
}

template <typename T>
T read_argument(const runtime::ObservedCall& call, std::size_t offset) {
    T value;
    std::memcpy(&value, static_cast<const std::byte*>(call.arguments.bytes) + offset, sizeof value);
    return value;
}

}  // namespace

std::uint32_t hip_id_end() { return std::size(names); }

const char* hip_name(std::uint32_t id) {
    const auto [older, newer] = names[id];
    if (older == nullptr || std::string_view(older) == newer) return newer;
    return names[id][running_release()];
}

std::optional<std::uint32_t> hip_id_of_alias(std::string_view name) {
    const std::string expanded = std::string(name) + "R0600";
    for (std::uint32_t id = 0; id < hip_id_end(); ++id) {
        if (names[id][hip_6] != nullptr && names[id][hip_6] == expanded) return id;
    }
    return std::nullopt;
}

std::uint32_t hip_id(records::Api api, std::uint32_t operation) {
    return function_of(api, operation).id;
}

HipData::HipData(const runtime::ObservedCall& call, activity_api_phase_t phase,
                 std::uint64_t& phase_data) {
    const Release release = running_release();
    const Function& function = function_of(call.api, call.operation);
    const auto put = [this](std::size_t offset, auto value) {
        std::memcpy(&bytes_[offset], &value, sizeof value);
    };
    put(0, number(call.origin.correlation));
    put(phase_offset, std::uint32_t{phase});
    put(phase_data_offset[release], reinterpret_cast<std::uintptr_t>(&phase_data));

    const auto own = std::span(arguments).subspan(function.first_argument, function.argument_count);
    const auto* const passed = static_cast<const std::byte*>(call.arguments.bytes);
    for (const auto& [source, size, target] : own) {
        std::memcpy(&bytes_[target[release]], passed + source, size);
    }
    // A pointer is followed by a `__val` member for its pointee, which only success makes safe to
    // read. Tools take the result of hipMalloc from there.
    if (phase != ACTIVITY_API_PHASE_EXIT || call.result != 0 || function.output_bytes == 0) return;
    if (const auto* output = read_argument<const void*>(call, 0)) {
        std::memcpy(&bytes_[own[0].target[release] + sizeof output], output, function.output_bytes);
    }
}

bool is_transfer(records::Api api, std::uint32_t operation) {
    return function_of(api, operation).transfer.kind != Kind::none;
}

Transfer transfer_of(const runtime::ObservedCall& call) {
    constexpr int host_to_device = 1, device_to_host = 2;  // of hipMemcpyKind
    const TransferParameters& where = function_of(call.api, call.operation).transfer;
    if (where.kind == Kind::none) return {};
    Transfer transfer{where.kind, where.unit_bytes * read_argument<std::size_t>(call, where.units)};
    if (where.rows != absent) transfer.bytes *= read_argument<std::size_t>(call, where.rows);
    const int direction = where.direction != absent ? read_argument<int>(call, where.direction) : 0;
    if (direction == host_to_device) transfer.kind = Kind::host_to_device;
    if (direction == device_to_host) transfer.kind = Kind::device_to_host;
    return transfer;
}

}  // namespace warpwave::roctracer
