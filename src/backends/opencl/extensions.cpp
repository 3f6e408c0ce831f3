#include "backends/opencl/extensions.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "backends/opencl/enqueue.hpp"
#include "backends/opencl/thread_context.hpp"
#include "base/immortal.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::opencl {
namespace {

// Functions that our table lacks are numbered from here, in the order of their look-up.
constexpr std::uint16_t first_unlisted_operation = 1024;
constexpr std::size_t wrapper_count = 512;
static_assert(first_unlisted_operation + wrapper_count <= runtime::max_operations);

// One driver's version of one function.
struct Target {
    void* function;
    std::uint16_t operation;
    ExtensionHook hook;
};
std::array<Target, wrapper_count> targets;

// Tools get each argument in a word of its own.
[[gnu::noinline]] Word call_target(const Target& target, const ExtensionCall::Arguments& words) {
    const auto run = [&](const ExtensionCall::Arguments& /*words*/) {
        ExtensionCall call(target.function, words);
        return target.hook != nullptr ? target.hook(call) : call.forward();
    };
    return as_program_call(target.operation, run, words);
}

template <std::size_t>
using WordAt = Word;

template <std::size_t index, std::size_t... position>
Word wrapper(WordAt<position>... words) {
    return call_target(targets[index], {words...});
}

template <std::size_t... index, std::size_t... position>
void* wrapper_address(std::size_t wanted, std::index_sequence<index...> /*wrappers*/,
                      std::index_sequence<position...> /*arguments*/) {
    using Wrapper = Word (*)(WordAt<position>...);
    static constexpr std::array<Wrapper, wrapper_count> wrappers{wrapper<index, position...>...};
    return reinterpret_cast<void*>(wrappers[wanted]);
}

class Extensions {
  public:
    void set_hook(const char* name, ExtensionHook hook) { hooks_[name] = hook; }

    void* wrap(const std::string& name, void* function) {
        const std::lock_guard lock(mutex_);
        if (const auto known = wrappers_.find({name, function}); known != wrappers_.end()) {
            return known->second;
        }
        const std::size_t index = wrappers_.size();
        if (index == wrapper_count) {
            runtime::warn("the program uses more than " + std::to_string(wrapper_count) +
                          " OpenCL extension functions; the rest are not traced");
            return function;
        }
        targets[index] = {function, operation_named(name), hooks_[name]};
        return wrappers_[{name, function}] =
                   wrapper_address(index, std::make_index_sequence<wrapper_count>(),
                                   std::make_index_sequence<max_extension_arguments>());
    }

  private:
    std::uint16_t operation_named(const std::string& name) {
        const auto [entry, is_new] = operations_.try_emplace(name, next_unlisted_operation_);
        if (is_new) {
            runtime::define_operation({records::Api::opencl, next_unlisted_operation_++, name});
        }
        return entry->second;
    }

    std::mutex mutex_;
    std::map<std::pair<std::string, void*>, void*> wrappers_;
    std::map<std::string, ExtensionHook> hooks_;
    std::uint16_t next_unlisted_operation_ = first_unlisted_operation;
    std::map<std::string, std::uint16_t> operations_{
#define CORE(id, name, ...) {#name, id},
#define EXTENSION(id, name) {#name, id},
#include "backends/opencl/functions.inc"
#undef CORE
#undef EXTENSION
    };
};

// For these the loader gives its own entry point, which leads through this layer already.
bool is_in_dispatch_table(std::string_view wanted) {
    static constexpr std::string_view names[] = {
#define CORE(id, name, ...) #name,
#define EXTENSION(id, name)
#include "backends/opencl/functions.inc"
    };
    return std::find(std::begin(names), std::end(names), wanted) != std::end(names);
}

void* wrapped(const char* name, void* function) {
    if (function == nullptr || is_in_dispatch_table(name)) return function;
    afterwards([&] { function = immortal<Extensions>().wrap(name, function); });
    return function;
}

void* look_up(const char* name) { return wrapped(name, next.clGetExtensionFunctionAddress(name)); }

void* look_up_for_platform(cl_platform_id platform, const char* name) {
    return wrapped(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
}

}  // namespace

void hook_extension(const char* name, ExtensionHook hook) {
    immortal<Extensions>().set_hook(name, hook);
}

void install_extension_hooks(cl_icd_dispatch& table) {
    table.clGetExtensionFunctionAddress = look_up;
    table.clGetExtensionFunctionAddressForPlatform = look_up_for_platform;
    hook_command_buffers();
    hook_unified_memory();
}

}  // namespace warpwave::opencl
