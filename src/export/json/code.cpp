#include <rocprofiler-sdk/callback_tracing.h>

#include "export/json/objects.hpp"
#include "export/json/process.hpp"

namespace warpwave::exports::json {
namespace {

using records::LoadedObject;

// A placeholder has the size 0.
constexpr std::size_t object_bytes = sizeof(rocprofiler_callback_tracing_code_object_load_data_t);
constexpr std::size_t symbol_bytes =
    sizeof(rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t);
constexpr std::size_t host_function_bytes =
    sizeof(rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t);

void write_object(Writer& out, const LoadedObject& object, std::size_t size = object_bytes) {
    out.field("size", size).field("code_object_id", number(object.id));
    out.handle("agent_id", number(object.agent)).field("uri", object.uri);
    out.field("load_base", object.load_address).field("load_size", object.load_bytes);
    out.field("load_delta", object.load_delta);
    if (object.file) {
        out.field("storage_type", number(ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE));
        out.field("storage_file", static_cast<std::int32_t>(*object.file));
    } else if (object.image_bytes != 0) {
        out.field("storage_type", number(ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY));
        out.field("memory_base", object.image_address).field("memory_size", object.image_bytes);
    } else {
        out.field("storage_type", number(ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_NONE));
    }
}

void write_symbol(Writer& out, const Symbol& symbol, const std::string& formatted_name,
                  std::size_t size = symbol_bytes) {
    const auto& [kernel, loaded] = symbol;
    const std::string name = kernel.name + loaded.suffix;
    const std::string readable = demangled(name);
    out.field("size", size).field("kernel_id", number(kernel.id));
    out.field("code_object_id", number(loaded.object)).field("kernel_name", name);
    out.field("kernel_object", loaded.descriptor);
    out.field("kernarg_segment_size", loaded.argument_bytes);
    out.field("kernarg_segment_alignment", loaded.argument_alignment);
    out.field("group_segment_size", kernel.static_shared_bytes);
    out.field("private_segment_size", loaded.private_bytes);
    out.field("sgpr_count", kernel.scalar_registers).field("arch_vgpr_count", kernel.registers);
    out.field("accum_vgpr_count", kernel.accumulation_registers);
    out.field("kernel_code_entry_byte_offset", loaded.entry_offset);
    out.handle("kernel_address", loaded.descriptor + loaded.entry_offset);
    out.field("formatted_kernel_name", formatted_name).field("demangled_kernel_name", readable);
    // The suffix goes with the parameters, so a name that has none keeps it.
    const std::string truncated = styled(kernel.name, KernelNameStyle::truncated);
    out.field("truncated_kernel_name", truncated == kernel.name ? name : truncated);
}

// The first has the id 0 and is the placeholder.
void write_host_function(Writer& out, std::uint64_t id, const Symbol& symbol,
                         KernelNameStyle style) {
    const auto& [kernel, loaded] = symbol;
    out.field("size", id != 0 ? host_function_bytes : 0).field("host_function_id", id);
    out.field("kernel_id", number(kernel.id)).field("code_object_id", number(loaded.object));
    out.handle("host_function", loaded.host_function).handle("modules", 0);
    out.field("device_function", kernel.name).field("thread_limit", 0);
    for (const char* unset : {"thread_ids", "block_ids", "block_dims", "grid_dims"}) {
        out.field(unset, records::Extent<std::uint32_t>{});
    }
    out.field("workgroup_size", 0);
    out.field("formatted_host_function_name", styled(kernel.name, style));
    out.field("demangled_host_function_name", demangled(kernel.name));
    out.field("truncated_host_function_name", styled(kernel.name, KernelNameStyle::truncated));
}

// A list in which each entry is at its index, and which has at least the element 0.
void write_indexed(Writer& out, const auto& entries, const Indices& indices,
                   const auto& write_entry, const auto& write_placeholder) {
    out.list([&] {
        if (entries.empty()) out.object(write_placeholder);
        std::uint64_t length = 0;
        for (const auto& entry : entries) {
            for (; length < indices.of(entry.first); ++length) out.object(write_placeholder);
            out.object([&] { write_entry(entry.second); });
            ++length;
        }
    });
}

Symbol renumbered(Symbol symbol, const Process& process) {
    symbol.kernel.id = static_cast<KernelId>(process.kernel_indices.of(symbol.kernel.id));
    symbol.loaded.object = CodeObjectId{process.object_indices.of(symbol.loaded.object)};
    return symbol;
}

}  // namespace

void Indices::add(std::uint64_t id) {
    if (id == 0) return;
    if (id - next_index_ <= spare_placeholders_) {
        spare_placeholders_ -= id - next_index_;
        next_index_ = id + 1;
    } else {
        moved_[id] = next_index_++;
    }
}

void write_code(Writer& out, const Process& process) {
    const Inventory& inventory = process.inventory;
    const analysis::Naming& naming = process.request.settings.naming;
    analysis::Names names(process.catalog, naming);
    write_indexed(
        out.key("code_objects"), inventory.objects, process.object_indices,
        [&](LoadedObject object) {
            object.id = CodeObjectId{process.object_indices.of(object.id)};
            write_object(out, object);
        },
        [&] { write_object(out, {}, 0); });
    write_indexed(
        out.key("kernel_symbols"), inventory.symbols, process.kernel_indices,
        [&](const Symbol& symbol) {
            write_symbol(out, renumbered(symbol, process), names.kernel(symbol.kernel.id));
        },
        [&] { write_symbol(out, {}, "", 0); });
    out.key("host_functions").list([&] {
        std::uint64_t count = 0;
        const auto add = [&](const Symbol& symbol) {
            out.object([&] { write_host_function(out, count++, symbol, naming.kernels); });
        };
        add({});
        for (const auto& [id, symbol] : inventory.symbols) {
            if (symbol.loaded.host_function != 0) add(renumbered(symbol, process));
        }
    });
}

std::string code_object_text(const LoadedObject& object) {
    return text_of([&](Writer& out) { out.object([&] { write_object(out, object); }); });
}

std::string kernel_symbol_text(const Symbol& symbol, const std::string& formatted_name) {
    return text_of(
        [&](Writer& out) { out.object([&] { write_symbol(out, symbol, formatted_name); }); });
}

}  // namespace warpwave::exports::json
