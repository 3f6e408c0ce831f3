#include "export/json/name_tables.hpp"

#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>

#include <algorithm>

#include "analysis/names.hpp"

namespace warpwave::exports::json {
namespace {

using Kind = NameTables::Kind;

template <typename Item>
Item& grown_to(std::vector<Item>& items, std::size_t index) {
    if (index >= items.size()) items.resize(index + 1);
    return items[index];
}

// Takes the tool API's four queries for one numbering of the kinds.
template <typename KindNumber, auto iterate_kinds, auto query_kind, auto iterate_operations,
          auto query_operation>
std::vector<Kind> ask_tool_api() {
    static constexpr auto add_operation = [](KindNumber kind, int operation, void* entry) {
        const char* name = "";
        query_operation(kind, operation, &name, nullptr);
        grown_to(static_cast<Kind*>(entry)->operations, operation) = name;
        return 0;
    };
    const auto add_kind = [](KindNumber kind, void* all) {
        Kind& entry = grown_to(*static_cast<std::vector<Kind>*>(all), kind);
        const char* name = "";
        query_kind(kind, &name, nullptr);
        entry.name = name;
        iterate_operations(kind, add_operation, &entry);
        return 0;
    };
    std::vector<Kind> kinds;
    iterate_kinds(add_kind, &kinds);
    return kinds;
}

}  // namespace

NameTables::NameTables(const trace::Catalog& catalog, const Inventory& inventory)
    : callback_kinds_(ask_tool_api<rocprofiler_callback_tracing_kind_t,
                                   rocprofiler_iterate_callback_tracing_kinds,
                                   rocprofiler_query_callback_tracing_kind_name,
                                   rocprofiler_iterate_callback_tracing_kind_operations,
                                   rocprofiler_query_callback_tracing_kind_operation_name>()),
      buffer_kinds_(
          ask_tool_api<rocprofiler_buffer_tracing_kind_t, rocprofiler_iterate_buffer_tracing_kinds,
                       rocprofiler_query_buffer_tracing_kind_name,
                       rocprofiler_iterate_buffer_tracing_kind_operations,
                       rocprofiler_query_buffer_tracing_kind_operation_name>()) {
    constexpr auto fill = records::CopyOperation::memset;
    grown_to(buffer_kinds_[ROCPROFILER_BUFFER_TRACING_MEMORY_COPY].operations, number(fill)) =
        analysis::name_of(fill);
    for (const auto& [api, operation] : inventory.operations) {
        auto kind = std::ranges::find(buffer_kinds_, analysis::name_of(api), &Kind::name);
        if (kind == buffer_kinds_.end()) kind = buffer_kinds_.begin();
        api_kinds_[api] = static_cast<std::uint32_t>(kind - buffer_kinds_.begin());
        grown_to(kind->operations, operation) = catalog.operation_name(api, operation);
    }
}

void NameTables::write(Writer& out) const {
    const auto write_kind = [&](const Kind& kind) {
        out.field("kind", kind.name).field("operations", kind.operations);
    };
    out.key("callback_records").objects(callback_kinds_, write_kind);
    out.key("buffer_records").objects(buffer_kinds_, write_kind);
}

}  // namespace warpwave::exports::json
