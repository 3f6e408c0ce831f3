#include <rocprofiler-sdk/hip/compiler_api_id.h>

#include <map>
#include <mutex>

#include "backends/amd/code_objects.hpp"
#include "backends/amd/functions.hpp"
#include "base/immortal.hpp"
#include "runtime/context.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::amd {
namespace {

// Large libraries register tens of thousands of long names, so only their hashes are kept.
constexpr std::hash<std::string_view> hash_of;

struct Registrations {
    std::mutex mutex;
    std::multimap<std::size_t, runtime::HostFunction> by_kernel_name;
    std::multimap<std::uint64_t, decltype(by_kernel_name)::iterator> by_module;
    std::uint64_t last_id = 0;
};

constexpr auto register_operation = ROCPROFILER_HIP_COMPILER_API_ID___hipRegisterFunction;
constexpr auto unregister_operation = ROCPROFILER_HIP_COMPILER_API_ID___hipUnregisterFatBinary;

// The compiler passes null for the last five.
void register_function(std::uint64_t module, std::uint64_t host_function, const char* function_name,
                       const char* kernel_name, unsigned thread_limit, void* thread_id,
                       void* block_id, void* block_size, void* grid_size, void* group_size) {
    runtime::guarded([&] {
        if (kernel_name == nullptr) return;
        if (!runtime::may_be_wanted(runtime::Topic::kernels) && !runtime::expects_listeners())
            return;
        auto& [mutex, by_kernel_name, by_module, last_id] = immortal<Registrations>();
        const std::lock_guard lock(mutex);
        const runtime::HostFunction function{++last_id, host_function, module, {}, thread_limit};
        by_module.emplace(module, by_kernel_name.emplace(hash_of(kernel_name), function));
    });
    reinterpret_cast<decltype(&register_function)>(
        route(Family::hip_compiler, register_operation).real)(
        module, host_function, function_name, kernel_name, thread_limit, thread_id, block_id,
        block_size, grid_size, group_size);
}

void unregister_module(std::uint64_t module) {
    runtime::guarded([module] {
        auto& [mutex, by_kernel_name, by_module, last_id] = immortal<Registrations>();
        const std::lock_guard lock(mutex);
        while (const auto entry = by_module.extract(module)) by_kernel_name.erase(entry.mapped());
    });
    reinterpret_cast<decltype(&unregister_module)>(
        route(Family::hip_compiler, unregister_operation).real)(module);
}

}  // namespace

void install_registration_hooks() {
    set_hook(Family::hip_compiler, register_operation, register_function);
    set_hook(Family::hip_compiler, unregister_operation, unregister_module);
}

// Of several with one name, as a template has in each file that uses it, HIP keeps the first too.
std::optional<runtime::HostFunction> host_function_of(const std::string& kernel_name) {
    Registrations& registrations = immortal<Registrations>();
    const std::lock_guard lock(registrations.mutex);
    const auto [first, end] = registrations.by_kernel_name.equal_range(hash_of(kernel_name));
    if (first == end) return std::nullopt;
    runtime::HostFunction function = first->second;
    function.kernel_name = kernel_name;
    return function;
}

}  // namespace warpwave::amd
