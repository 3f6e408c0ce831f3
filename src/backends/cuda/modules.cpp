// To tools, a cubin that is loaded into a context is a code object.
#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/cubin.hpp"
#include "backends/cuda/driver.hpp"
#include "runtime/code_objects.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/stored_code.hpp"
#include "runtime/tools.hpp"
#include "services/counting/client.hpp"

namespace warpwave::cuda {
namespace {

struct Module {
    CUcontext context;
    std::shared_ptr<const runtime::CodeObject> object;
    CUmodule handle = nullptr;  // CUPTI does not tell; we learn it from a load or a launch

    // These are read when first needed.
    std::optional<Globals> globals = std::nullopt;
    std::optional<std::uint32_t> checksum = std::nullopt;
    std::optional<FunctionOffsets> function_offsets = std::nullopt;
};
using ModuleKey = std::pair<CUcontext, std::uint32_t>;

struct Definition {
    Module* module;
    SymbolId symbol;
};

struct Modules {
    std::mutex mutex;
    std::map<ModuleKey, Module> loaded;
    std::map<std::string, std::vector<Definition>, std::less<>> by_name;  // newest first
    std::map<std::pair<CUcontext, CUfunction>, Function> functions;
};

Modules& modules() { return immortal<Modules>(); }

thread_local ModuleKey last_loaded{};

// Several modules may have a kernel of one name. This finds the newest that `is_suitable`.
const Definition* find_definition(std::string_view name, const auto& is_suitable) {
    const auto entry = modules().by_name.find(name);
    if (entry == modules().by_name.end()) return nullptr;
    const auto found = std::ranges::find_if(
        entry->second, [&](const Definition& each) { return is_suitable(*each.module); });
    return found != entry->second.end() ? &*found : nullptr;
}

SymbolId symbol_in(CUcontext context, CUmodule handle, std::string_view name) {
    const Definition* found = nullptr;
    for (CUmodule wanted : {handle, CUmodule{}}) {
        if (found != nullptr) break;
        found = find_definition(name, [&](const Module& module) {
            return module.context == context && module.handle == wanted;
        });
    }
    if (found == nullptr) return SymbolId::none;
    found->module->handle = handle;
    return found->symbol;
}

Module* module_with(CUcontext context, std::uint32_t checksum, std::string_view function) {
    for (auto& [key, module] : modules().loaded | std::views::reverse) {
        if (module.context != context) continue;
        const std::string& cubin = module.object->contents;
        if (!module.checksum) module.checksum = checksum_of(cubin);
        if (module.checksum != checksum) continue;
        if (!module.function_offsets) module.function_offsets = read_function_offsets(cubin);
        if (module.function_offsets->contains(function)) return &module;
    }
    return nullptr;
}

std::uint32_t attribute(CUfunction function, CUfunction_attribute name) {
    int value = 0;
    WARPWAVE_DRIVER(cuFuncGetAttribute, &value, name, function);
    return static_cast<std::uint32_t>(value);
}

}  // namespace

bool follows_modules() {
    return runtime::expects_tools() || counters::Client::any_exists() ||
           runtime::settings().inspects_kernels;
}

void add_module(CUcontext context, const CUpti_ModuleResourceData& data) {
    if (data.pCubin == nullptr) return;
    runtime::CodeObject described{.agent = agent_of(context),
                                  .contents = {data.pCubin, data.cubinSize}};
    described.symbols = read_kernels(described.contents);
    const auto object = runtime::define_code_object(std::move(described));
    last_loaded = {context, data.moduleId};
    {
        const std::lock_guard lock(modules().mutex);
        const auto [entry, is_new] =
            modules().loaded.try_emplace(last_loaded, Module{context, object});
        if (!is_new) return;
        for (const runtime::Symbol& symbol : object->symbols) {
            auto& definitions = modules().by_name[symbol.name];
            definitions.insert(definitions.begin(), {&entry->second, symbol.id});
        }
    }
    runtime::report_load(object);
}

void remove_module(CUcontext context, const CUpti_ModuleResourceData& data) {
    std::unique_lock lock(modules().mutex);
    const auto entry = modules().loaded.extract({context, data.moduleId});
    if (entry.empty()) return;
    const Module& module = entry.mapped();
    for (const runtime::Symbol& symbol : module.object->symbols) {
        auto& definitions = modules().by_name[symbol.name];
        std::erase_if(definitions, [&](const Definition& each) { return each.module == &module; });
        if (definitions.empty()) modules().by_name.erase(symbol.name);
    }
    modules().functions.clear();
    lock.unlock();
    runtime::report_unload(module.object->id);
}

void begin_loading_module() { last_loaded = {}; }

void end_loading_module(CUmodule handle) {
    const std::lock_guard lock(modules().mutex);
    const auto entry = modules().loaded.find(last_loaded);
    if (entry != modules().loaded.end()) entry->second.handle = handle;
}

Function find_function(CUcontext context, CUfunction handle, const char* name) {
    {
        const std::lock_guard lock(modules().mutex);
        const auto known = modules().functions.find({context, handle});
        if (known != modules().functions.end() &&
            (known->second.kernel != KernelId::none || !counters::Client::any_exists())) {
            return known->second;
        }
    }
    // The handle may be a library's kernel. Asking for its function loads the module now, which
    // the launch would do only after tools had heard of the dispatch.
    CUfunction function = handle;
    CUmodule module = nullptr;
    if (handle == nullptr || name == nullptr) return {};
    if (WARPWAVE_DRIVER(cuFuncGetModule, &module, function) != CUDA_SUCCESS &&
        (WARPWAVE_DRIVER(cuKernelGetFunction, &function, reinterpret_cast<CUkernel>(handle)) != 0 ||
         WARPWAVE_DRIVER(cuFuncGetModule, &module, function) != 0)) {
        return {};
    }
    Function found{.shared_bytes = attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                   .private_bytes = attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                   .loaded = function,
                   .module = module};
    if (counters::Client::any_exists()) {
        found.kernel =
            runtime::define_kernel({.agent = agent_of(context),
                                    .name = name,
                                    .static_shared_bytes = found.shared_bytes,
                                    .registers = attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS)});
    }
    const std::lock_guard lock(modules().mutex);
    found.symbol = symbol_in(context, module, name);
    if (found.symbol != SymbolId::none) modules().functions[{context, handle}] = found;
    return found;
}

std::optional<Globals> globals_of(CUcontext context, CUmodule handle) {
    const std::lock_guard lock(modules().mutex);
    for (auto& [key, module] : modules().loaded) {
        if (handle == nullptr || module.context != context || module.handle != handle) continue;
        if (!module.globals) module.globals = read_globals(module.object->contents);
        return module.globals;
    }
    return std::nullopt;
}

std::optional<CodePlace> find_code(CUcontext context, std::uint32_t checksum,
                                   std::string_view function) {
    std::unique_lock lock(modules().mutex);
    const Module* const module = module_with(context, checksum, function);
    if (module == nullptr) return std::nullopt;
    const auto object = module->object;
    const CodePlace place{object->id, module->function_offsets->at(function)};
    lock.unlock();
    runtime::store_code(object->id, [&] {
        return runtime::StoredCode{.code = {.id = object->id,
                                            .agent = object->agent,
                                            .format = records::Code::Format::cubin,
                                            .name = "cubin " + std::to_string(number(object->id))},
                                   .image = object->contents};
    });
    return place;
}

SymbolId find_symbol(AgentId agent, std::string_view name) {
    const std::lock_guard lock(modules().mutex);
    const Definition* const found = find_definition(
        name, [agent](const Module& module) { return module.object->agent == agent; });
    return found != nullptr ? found->symbol : SymbolId::none;
}

}  // namespace warpwave::cuda
