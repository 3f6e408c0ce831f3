#include "export/rocpd/schema.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/process.hpp"
#include "export/rocpd/inserter.hpp"

namespace warpwave::exports::rocpd {
namespace {

constexpr std::string_view text = "TEXT";
constexpr std::string_view big = "BIGINT";
constexpr std::string_view required = "INTEGER NOT NULL";
constexpr std::string_view required_text = "TEXT NOT NULL";
constexpr std::string_view required_big = "BIGINT NOT NULL";
constexpr std::string_view empty_text = R"(TEXT DEFAULT "")";
constexpr std::string_view object = R"(JSONB DEFAULT "{}" NOT NULL)";
constexpr std::string_view agent_types = "'CPU', 'GPU'";

constexpr Column nid{"nid", required};
constexpr Column pid{"pid", required};
constexpr Column start{"start", required_big};
constexpr Column end{"end", required_big};
constexpr Column extdata{"extdata", object};

// clang-format off
const std::vector<Table> all_tables{
    {"metadata", {{"tag", required_text}, {"value", required_text}}},
    {"string", {{"string", "TEXT NOT NULL UNIQUE"}}},
    {"info_node",
     {{"hash", "BIGINT NOT NULL UNIQUE"}, {"machine_id", "TEXT NOT NULL UNIQUE"},
      {"system_name", text}, {"hostname", text}, {"release", text}, {"version", text},
      {"hardware_name", text}, {"domain_name", text}}},
    {"info_process",
     {nid, {"ppid"}, pid, {"init", big}, {"fini", big}, {"start", big}, {"end", big},
      {"command", text}, {"environment", object}, extdata},
     "nid"},
    {"info_thread",
     {nid, {"ppid"}, pid, {"tid", required}, {"name", text}, {"start", big}, {"end", big}, extdata},
     "nid pid"},
    {"info_agent",
     {nid, pid, {"type", text, agent_types}, {"absolute_index"}, {"logical_index"}, {"type_index"},
      {"uuid"}, {"name", text}, {"model_name", text}, {"vendor_name", text},
      {"product_name", text}, {"user_name", text}, extdata},
     "nid pid"},
    {"info_queue", {nid, pid, {"name", text}, extdata}, "nid pid"},
    {"info_stream", {nid, pid, {"name", text}, extdata}, "nid pid"},
    {"info_pmc",
     {nid, pid, {"agent_id"}, {"target_arch", text, agent_types}, {"event_code", "INT"},
      {"instance_id"}, {"name", required_text}, {"symbol", required_text}, {"description", text},
      {"long_description", empty_text}, {"component", text}, {"units", empty_text},
      {"value_type", text, "'ABS', 'ACCUM', 'RELATIVE'"}, {"block", text}, {"expression", text},
      {"is_constant"}, {"is_derived"}, extdata},
     "nid pid agent_id"},
    {"info_code_object",
     {nid, pid, {"agent_id"}, {"uri", text}, {"load_base", big}, {"load_size", big},
      {"load_delta", big}, {"storage_type", text, "'FILE', 'MEMORY'"}, extdata},
     "nid pid agent_id"},
    {"info_kernel_symbol",
     {nid, pid, {"code_object_id", required}, {"kernel_name", text}, {"display_name", text},
      {"kernel_object"}, {"kernarg_segment_size"}, {"kernarg_segment_alignment"},
      {"group_segment_size"}, {"private_segment_size"}, {"sgpr_count"}, {"arch_vgpr_count"},
      {"accum_vgpr_count"}, extdata},
     "nid pid code_object_id"},
    {"track", {nid, {"pid"}, {"tid"}, {"name_id"}, extdata}, "nid pid tid name_id"},
    {"event",
     {{"category_id"}, {"stack_id"}, {"parent_stack_id"}, {"correlation_id"},
      {"call_stack", object}, {"line_info", object}, extdata},
     "category_id"},
    {"arg",
     {{"event_id", required}, {"position", required}, {"type", required_text},
      {"name", required_text}, {"value", text}, extdata},
     "event_id"},
    {"pmc_event",
     {{"event_id"}, {"pmc_id", required}, {"value", "REAL DEFAULT 0.0"},
      {"extdata", R"(JSONB DEFAULT "{}")"}},
     "pmc_id event_id"},
    {"region",
     {nid, pid, {"tid", required}, start, end, {"name_id", required}, {"event_id"}, extdata},
     "nid pid tid name_id event_id"},
    {"sample",
     {{"track_id", required}, {"timestamp", required_big}, {"event_id"}, extdata},
     "track_id event_id"},
    {"kernel_dispatch",
     {nid, pid, {"tid"}, {"agent_id", required}, {"kernel_id", required},
      {"dispatch_id", required}, {"queue_id", required}, {"stream_id", required}, start, end,
      {"private_segment_size"}, {"group_segment_size"}, {"workgroup_size_x", required},
      {"workgroup_size_y", required}, {"workgroup_size_z", required}, {"grid_size_x", required},
      {"grid_size_y", required}, {"grid_size_z", required}, {"region_name_id"}, {"event_id"},
      extdata},
     "nid pid tid agent_id kernel_id queue_id stream_id region_name_id event_id"},
    {"memory_copy",
     {nid, pid, {"tid"}, start, end, {"name_id", required}, {"dst_agent_id"}, {"dst_address"},
      {"src_agent_id"}, {"src_address"}, {"size", required}, {"queue_id"}, {"stream_id"},
      {"region_name_id"}, {"event_id"}, extdata},
     "nid pid tid name_id dst_agent_id src_agent_id stream_id queue_id region_name_id event_id"},
    {"memory_allocate",
     {nid, pid, {"tid"}, {"agent_id"}, {"type", text, "'ALLOC', 'FREE', 'REALLOC', 'RECLAIM'"},
      {"level", text, "'REAL', 'VIRTUAL', 'SCRATCH'"}, start, end, {"address"}, {"size", required},
      {"queue_id"}, {"stream_id"}, {"event_id"}, extdata},
     "nid pid tid agent_id stream_id queue_id event_id"},
};
// clang-format on

std::string_view target_of(std::string_view foreign_key) {
    using Target = std::pair<std::string_view, std::string_view>;
    constexpr Target by_ending[] = {
        {"nid", "info_node"},
        {"pid", "info_process"},
        {"tid", "info_thread"},
        {"agent_id", "info_agent"},
        {"name_id", "string"},
        {"category_id", "string"},
        {"kernel_id", "info_kernel_symbol"},
        {"code_object_id", "info_code_object"},
        {"queue_id", "info_queue"},
        {"stream_id", "info_stream"},
        {"pmc_id", "info_pmc"},
        {"track_id", "track"},
        {"event_id", "event"},
    };
    const auto fits = [&](const Target& target) { return foreign_key.ends_with(target.first); };
    return std::ranges::find_if(by_ending, fits)->second;
}

std::string definition_of(const Table& table, const TableSet& set) {
    std::string sql = fmt::format("CREATE TABLE {} (", set[table.name]);
    sql += "\n    \"id\" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT";
    if (table.has_guid()) {
        sql += fmt::format(",\n    \"guid\" TEXT DEFAULT \"{}\" NOT NULL", set.guid);
    }
    for (const auto& [name, declaration, choices] : table.columns) {
        sql += fmt::format(",\n    \"{}\" {}", name, declaration);
        if (!choices.empty()) sql += fmt::format(" CHECK (\"{}\" IN ({}))", name, choices);
    }
    for (const std::string& key : split(table.foreign_keys, ' ')) {
        sql += fmt::format(",\n    FOREIGN KEY ({}) REFERENCES {} (id) ON UPDATE CASCADE", key,
                           set[target_of(key)]);
    }
    return sql + "\n)";
}

}  // namespace

const std::vector<Table>& tables() { return all_tables; }

TableSet TableSet::of(const std::string& guid) {
    TableSet set{guid, "_" + guid};
    std::ranges::replace(set.suffix, '-', '_');
    return set;
}

std::string TableSet::name(std::string_view table) const {
    return fmt::format("rocpd_{}{}", table, suffix);
}

void create_tables(const Database& database, const TableSet& set) {
    for (const Table& table : tables()) database.execute(definition_of(table, set));
    Inserter metadata(database, set["metadata"], "tag, value");
    metadata.add("schema_version", "3.0.0");
    metadata.add("schema_version_major", "3");
    metadata.add("schema_version_minor", "0");
    metadata.add("schema_version_patch", "0");
    metadata.add("uuid", set.suffix);
    metadata.add("guid", set.guid);
    metadata.flush();
}

}  // namespace warpwave::exports::rocpd
