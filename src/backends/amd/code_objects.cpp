#include "backends/amd/code_objects.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "backends/amd/completions.hpp"
#include "backends/amd/executable.hpp"
#include "backends/amd/sampler.hpp"
#include "base/immortal.hpp"
#include "runtime/code_objects.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/stored_code.hpp"
#include "runtime/tools.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::amd {
namespace {

using Objects = std::vector<std::shared_ptr<const runtime::CodeObject>>;

struct Kernel {
    const runtime::Symbol* symbol;
    const runtime::CodeObject* object;
    KernelId id{};  // from its first dispatch: most kernels of a library never run
};

struct Code {
    LoadedCode loaded;
    std::optional<runtime::StoredCode> unstored;     // most objects are never sampled
    std::optional<records::LoadedObject> undefined;  // nor is any of their kernels run
};

struct Loaded {
    std::mutex mutex;
    std::map<std::uint64_t, Objects> executables;
    std::unordered_map<std::uint64_t, Kernel> kernels;   // by descriptor
    std::map<std::uint64_t, Code, std::greater<>> code;  // by address
    KernelId last_defined{};
};

Loaded& loaded() { return immortal<Loaded>(); }

bool is_followed() {
    return (runtime::may_be_wanted(runtime::Topic::kernels) ||
            runtime::may_be_wanted(runtime::Topic::code_objects) || runtime::expects_listeners()) &&
           !is_called_by_opencl();
}

records::LoadedObject definition_of(const runtime::CodeObject& object) {
    const runtime::Placement& place = *object.placement;
    return {.id = object.id,
            .agent = object.agent,
            .uri = place.uri,
            .file = place.file,
            .image_address = place.image_address,
            .image_bytes = place.image_bytes,
            .load_address = place.load_address,
            .load_bytes = place.load_bytes,
            .load_delta = place.load_delta};
}

// This and the next need the lock.
void define_once(Code& code) {
    if (auto object = std::exchange(code.undefined, std::nullopt))
        runtime::store_definition(*object);
}

// A kernel that is loaded again has the same id, and the trace keeps its first load. So a program
// that reloads a module without end does not make the trace's readers grow.
KernelId define_kernel(const runtime::Symbol& symbol, const runtime::CodeObject& object) {
    const std::string name = without_descriptor_suffix(symbol.name);
    const KernelId id =
        runtime::define_kernel({.agent = object.agent,
                                .name = name,
                                .static_shared_bytes = symbol.shared_bytes,
                                .registers = symbol.registers,
                                .accumulation_registers = symbol.accumulation_registers,
                                .scalar_registers = symbol.scalar_registers});
    if (id <= loaded().last_defined) return id;
    loaded().last_defined = id;
    const auto code = loaded().code.find(object.placement->load_address);
    if (code != loaded().code.end()) define_once(code->second);
    runtime::store_definition(records::KernelSymbol{
        .kernel = id,
        .object = object.id,
        .argument_bytes = symbol.argument_bytes,
        .argument_alignment = symbol.argument_alignment,
        .private_bytes = symbol.private_bytes,
        .descriptor = symbol.descriptor,
        .entry_offset = symbol.entry_offset,
        .host_function = symbol.host_function ? symbol.host_function->address : 0,
        .suffix = symbol.name.substr(name.size())});
    return id;
}

// Programs free an image once it is loaded, so the command needs a copy from now.
void add_code(const runtime::CodeObject& object) {
    const runtime::Placement& place = *object.placement;
    Code code{.loaded = {object.id, place.load_address, place.load_bytes},
              .undefined = definition_of(object)};
    if (runtime::settings().inspects_kernels && sampling::Session::on(object.agent) != nullptr) {
        code.unstored = {{object.id, object.agent, records::Code::Format::amd_elf, place.uri,
                          place.load_address - place.load_delta},
                         image_of(place)};
    }
    const std::lock_guard lock(loaded().mutex);
    loaded().code.insert_or_assign(place.load_address, std::move(code));
}

void load(hsa_executable_t executable) {
    Objects objects;
    for (runtime::CodeObject& object : read_executable(executable)) {
        for (const MemoryRange range : variables_of(*object.placement)) {
            add_device_memory(object.agent, range);
        }
        objects.push_back(runtime::define_code_object(std::move(object)));
        add_code(*objects.back());
    }
    {
        const std::lock_guard lock(loaded().mutex);
        loaded().executables[executable.handle] = objects;
        for (const auto& object : objects) {
            for (const runtime::Symbol& symbol : object->symbols) {
                loaded().kernels[symbol.descriptor] = {&symbol, object.get()};
            }
        }
    }
    for (const auto& object : objects) runtime::report_load(object);
}

// Tools may still launch or look at it while they are told.
void unload(std::uint64_t executable) {
    std::unique_lock lock(loaded().mutex);
    const auto entry = loaded().executables.extract(executable);
    if (!entry) return;
    lock.unlock();
    collect_finished_work();
    settle_samples();
    lock.lock();
    for (const auto& object : entry.mapped()) loaded().code.erase(object->placement->load_address);
    lock.unlock();
    for (const auto& object : entry.mapped()) runtime::report_unload(object->id);
    const counters::NoReplay no_replay;
    for (const auto& object : entry.mapped()) {
        for (const MemoryRange range : variables_of(*object->placement)) {
            remove_device_memory(range.address);
        }
    }
    lock.lock();
    for (const auto& object : entry.mapped()) {
        for (const runtime::Symbol& symbol : object->symbols)
            loaded().kernels.erase(symbol.descriptor);
    }
}

hsa_status_t freeze(hsa_executable_t executable, const char* options) {
    const hsa_status_t status = HSA_CORE(hsa_executable_freeze)(executable, options);
    runtime::guarded([&] {
        if (status == HSA_STATUS_SUCCESS && is_followed()) load(executable);
    });
    return status;
}

hsa_status_t destroy(hsa_executable_t executable) {
    runtime::guarded([&] { unload(executable.handle); });
    return HSA_CORE(hsa_executable_destroy)(executable);
}

}  // namespace

KernelIds kernel_at(std::uint64_t descriptor) {
    const std::lock_guard lock(loaded().mutex);
    const auto found = loaded().kernels.find(descriptor);
    if (found == loaded().kernels.end()) return {};
    auto& [symbol, object, id] = found->second;
    if (id == KernelId::none) id = define_kernel(*symbol, *object);
    return {id, symbol->id};
}

std::size_t argument_bytes_of(std::uint64_t descriptor) {
    const std::lock_guard lock(loaded().mutex);
    const auto found = loaded().kernels.find(descriptor);
    return found != loaded().kernels.end() ? found->second.symbol->argument_bytes : 0;
}

std::optional<LoadedCode> sampled_code_at(std::uint64_t address) {
    std::unique_lock lock(loaded().mutex);
    const auto found = loaded().code.lower_bound(address);
    if (found == loaded().code.end() || !found->second.loaded.holds(address)) return std::nullopt;
    const LoadedCode code = found->second.loaded;
    auto unstored = std::exchange(found->second.unstored, std::nullopt);
    if (unstored) define_once(found->second);
    lock.unlock();
    if (unstored) runtime::store_code(code.id, [&] { return std::move(*unstored); });
    return code;
}

void report_all_unloads() {
    std::vector<CodeObjectId> ids;
    {
        const std::lock_guard lock(loaded().mutex);
        for (const auto& [handle, objects] : loaded().executables) {
            for (const auto& object : objects) ids.push_back(object->id);
        }
    }
    std::ranges::sort(ids, std::greater());
    collect_finished_work();
    for (const CodeObjectId id : ids) runtime::report_unload(id);
}

void forget_executables() {
    const std::lock_guard lock(loaded().mutex);
    loaded().kernels.clear();
    loaded().code.clear();
    loaded().executables.clear();
}

void install_executable_hooks() {
    HSA_CORE(hsa_executable_freeze).hook(freeze);
    HSA_CORE(hsa_executable_destroy).hook(destroy);
}

}  // namespace warpwave::amd
