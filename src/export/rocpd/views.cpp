#include "export/rocpd/views.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace warpwave::exports::rocpd {
namespace {

// In the views below, T is the table that a view is about.
std::string join(std::string_view table, std::string_view alias, std::string_view key,
                 std::string_view kind = "JOIN") {
    return fmt::format("\n{0} rocpd_{1} {2} ON {2}.id = {3} AND {2}.guid = T.guid", kind, table,
                       alias, key);
}

std::string outer_join(std::string_view table, std::string_view alias, std::string_view key) {
    return join(table, alias, key, "LEFT JOIN");
}

std::string from(std::string_view table) { return fmt::format("\nFROM rocpd_{} T", table); }

std::string agent_columns(std::string_view alias, std::string_view prefix) {
    return fmt::format(
        "{0}.absolute_index AS {1}_abs_index, {0}.logical_index AS {1}_log_index, "
        "{0}.type_index AS {1}_type_index, {0}.type AS {1}_type",
        alias, prefix);
}

std::string key(std::string_view path, std::string_view name) {
    return fmt::format("json_extract(T.extdata, '$.{}') AS {}", path, name);
}

std::string key(std::string_view name) { return key(name, name); }

std::string list(std::initializer_list<std::string> columns) {
    std::string select;
    for (const std::string& some : columns) select += (select.empty() ? "SELECT " : ",\n") + some;
    return select;
}

const std::string agent = agent_columns("A", "agent");
const std::string ids = "E.stack_id, E.parent_stack_id, E.correlation_id AS corr_id";
const std::string times = "T.start, T.end, T.end - T.start AS duration";
const std::string event_details =
    "E.id AS event_id, " + ids + ", E.extdata, E.call_stack, E.line_info";
const std::string host =
    "N.id AS nid, N.machine_id, N.system_name, N.hostname, N.release AS system_release, "
    "N.version AS system_version";

const std::string with_agent = join("info_agent", "A", "T.agent_id");
const std::string with_event =
    join("event", "E", "T.event_id") + join("string", "C", "E.category_id");
const std::string with_process = join("info_process", "P", "T.pid");
const std::string with_thread = with_process + join("info_thread", "H", "T.tid");
const std::string with_queue_and_stream =
    outer_join("info_queue", "Q", "T.queue_id") + outer_join("info_stream", "M", "T.stream_id");

std::vector<View> definition_views() {
    return {
        {"processes",
         list({host, "T.guid, T.ppid, T.pid, T.init, T.start, T.end, T.fini, T.command"}) +
             from("info_process") + join("info_node", "N", "T.nid")},
        {"threads", list({host, "T.guid, P.ppid, P.pid, T.tid, T.start, T.end, T.name"}) +
                        from("info_thread") + with_process + join("info_node", "N", "T.nid")},
        {"code_objects",
         list({"T.id, T.guid, T.nid, P.pid, A.absolute_index AS agent_abs_index, T.uri",
               "T.load_base, T.load_size, T.load_delta, T.storage_type AS storage_type_str",
               key("size", "code_object_size"), key("storage_type"), key("memory_base"),
               key("memory_size")}) +
             from("info_code_object") + with_agent + with_process},
        {"kernel_symbols",
         list({"T.id, T.guid, T.nid, P.pid, T.code_object_id, T.kernel_name, T.display_name",
               "T.kernel_object, T.kernarg_segment_size, T.kernarg_segment_alignment",
               "T.group_segment_size, T.private_segment_size, T.sgpr_count, T.arch_vgpr_count",
               "T.accum_vgpr_count", key("size", "kernel_symbol_size"), key("kernel_id"),
               key("kernel_code_entry_byte_offset"), key("formatted_kernel_name"),
               key("demangled_kernel_name"), key("truncated_kernel_name"),
               key("kernel_address.handle", "kernel_address")}) +
             from("info_kernel_symbol") + with_process},
        {"pmc_info",
         list({"T.id, T.guid, T.nid, P.pid, A.absolute_index AS agent_abs_index",
               "T.is_constant, T.is_derived, T.name, T.description, T.block", "T.expression"}) +
             from("info_pmc") + with_agent + with_process},
    };
}

std::vector<View> call_views() {
    const std::string names = "T.id, T.guid, C.string AS category, S.string AS name";
    const auto of_samples = [&](const std::string& moment) {
        return list({names, "K.nid, P.pid, H.tid", moment, event_details}) + from("sample") +
               join("track", "K", "T.track_id") + join("string", "S", "K.name_id") + with_event +
               join("info_process", "P", "K.pid") + join("info_thread", "H", "K.tid");
    };
    return {
        {"regions", list({names, "T.nid, P.pid, H.tid", times, event_details}) + from("region") +
                        with_event + join("string", "S", "T.name_id") + with_thread},
        {"samples", of_samples("T.timestamp")},
        {"sample_regions", of_samples("T.timestamp AS start, T.timestamp AS end, 0 AS duration")},
        {"regions_and_samples", "SELECT * FROM regions UNION ALL SELECT * FROM sample_regions"},
        {"region_args", "SELECT T.id, T.guid, T.nid, P.pid, G.type, G.name, G.value" +
                            from("region") + join("event", "E", "T.event_id") +
                            "\nJOIN rocpd_arg G ON G.event_id = E.id AND G.guid = T.guid" +
                            with_process},
        {"events_args",
         list({"E.id AS event_id, C.string AS category, E.stack_id, E.parent_stack_id",
               "E.correlation_id, T.position AS arg_position, T.type AS arg_type",
               "T.name AS arg_name, T.value AS arg_value, E.call_stack, E.line_info, T.extdata"}) +
             from("arg") + with_event},
        {"stream_args",
         list({"T.id AS argument_id, T.event_id, T.position AS arg_position, T.type AS arg_type",
               "T.value AS arg_value", key("stream_id"),
               "M.nid, P.pid, M.name AS stream_name, M.extdata"}) +
             from("arg") + join("info_stream", "M", "json_extract(T.extdata, '$.stream_id')") +
             join("info_process", "P", "M.pid") + "\nWHERE T.name = 'stream'"},
    };
}

std::vector<View> work_views(const std::string& kernel_name) {
    const std::string allocations = from("memory_allocate") +
                                    outer_join("info_agent", "A", "T.agent_id") +
                                    with_queue_and_stream + with_event + with_thread;
    return {
        {"kernels",
         list({"T.id, T.guid, H.tid, C.string AS category, R.string AS region",
               kernel_name + " AS name, T.nid, P.pid", agent,
               "S.code_object_id, T.kernel_id, T.dispatch_id, T.stream_id, T.queue_id",
               "Q.name AS queue, M.name AS stream", times,
               "T.grid_size_x AS grid_x, T.grid_size_y AS grid_y, T.grid_size_z AS grid_z",
               "T.workgroup_size_x AS workgroup_x, T.workgroup_size_y AS workgroup_y",
               "T.workgroup_size_z AS workgroup_z, T.group_segment_size AS lds_size",
               "T.private_segment_size AS scratch_size, S.arch_vgpr_count AS vgpr_count",
               "S.accum_vgpr_count, S.sgpr_count, S.group_segment_size AS static_lds_size",
               "S.private_segment_size AS static_scratch_size", ids}) +
             from("kernel_dispatch") + with_agent + with_event +
             join("string", "R", "T.region_name_id") +
             join("info_kernel_symbol", "S", "T.kernel_id") +
             outer_join("info_stream", "M", "T.stream_id") + join("info_queue", "Q", "T.queue_id") +
             join("info_process", "P", "Q.pid") + join("info_thread", "H", "T.tid")},
        {"memory_copies",
         list({"T.id, T.guid, C.string AS category, T.nid, P.pid, H.tid", times,
               "S.string AS name, R.string AS region_name, T.stream_id, T.queue_id",
               "M.name AS stream_name, Q.name AS queue_name, T.size, D.name AS dst_device",
               agent_columns("D", "dst_agent"), "T.dst_address, O.name AS src_device",
               agent_columns("O", "src_agent"), "T.src_address", ids}) +
             from("memory_copy") + join("string", "S", "T.name_id") +
             outer_join("string", "R", "T.region_name_id") +
             join("info_agent", "D", "T.dst_agent_id") + join("info_agent", "O", "T.src_agent_id") +
             with_queue_and_stream + with_event + with_thread},
        {"memory_allocations",
         list({"T.id, T.guid, C.string AS category, T.nid, P.pid, H.tid", times,
               "T.type, T.level, A.name AS agent_name", agent,
               "T.address, T.size, T.queue_id, Q.name AS queue_name, T.stream_id",
               "M.name AS stream_name", ids}) +
             allocations},
        {"scratch_memory",
         list({"T.id, T.guid, T.nid, P.pid, T.type AS operation, A.name AS agent_name", agent,
               "T.queue_id, H.tid", key("flags", "alloc_flags"), times,
               "T.size, T.address, E.correlation_id", ids,
               "C.string AS category, E.extdata AS event_extdata"}) +
             allocations + "\nWHERE T.level = 'SCRATCH'\nORDER BY T.start"},
    };
}

std::vector<View> counter_views(const std::string& kernel_name) {
    const std::string kernel_times = "K.start, K.end";
    const std::string duration = "K.end - K.start AS duration";
    const std::string values =
        from("pmc_event") + join("info_pmc", "I", "T.pmc_id") + with_event +
        "\nJOIN rocpd_kernel_dispatch K ON K.event_id = T.event_id AND K.guid = T.guid" +
        join("info_kernel_symbol", "S", "K.kernel_id") +
        outer_join("string", "R", "K.region_name_id") + join("info_process", "P", "K.pid");
    return {
        {"pmc_events", list({"T.id, T.guid, T.pmc_id, T.event_id, C.string AS category",
                             kernel_name + " AS name, K.nid, P.pid, K.dispatch_id", kernel_times,
                             duration, "I.name AS counter_name, T.value AS counter_value"}) +
                           values},
        {"counters_collection",
         list({"min(T.id) AS id, T.guid, K.dispatch_id, K.kernel_id, T.event_id, E.correlation_id",
               "E.stack_id, E.parent_stack_id, P.pid, H.tid, K.agent_id", agent,
               "K.queue_id, K.grid_size_x, K.grid_size_y, K.grid_size_z",
               "K.grid_size_x * K.grid_size_y * K.grid_size_z AS grid_size",
               kernel_name + " AS kernel_name, R.string AS kernel_region",
               "K.workgroup_size_x, K.workgroup_size_y, K.workgroup_size_z",
               "K.workgroup_size_x * K.workgroup_size_y * K.workgroup_size_z AS workgroup_size",
               "K.group_segment_size AS lds_block_size, K.private_segment_size AS scratch_size",
               "S.arch_vgpr_count AS vgpr_count, S.accum_vgpr_count, S.sgpr_count",
               "I.name AS counter_name, I.symbol AS counter_symbol, I.component, I.description",
               "I.block, I.expression, I.value_type, I.id AS counter_id, sum(T.value) AS value",
               kernel_times, "I.is_constant, I.is_derived", duration,
               "C.string AS category, K.nid, E.extdata, S.code_object_id"}) +
             values + join("info_agent", "A", "K.agent_id") + join("info_thread", "H", "K.tid") +
             "\nGROUP BY T.guid, K.id, I.name, K.agent_id"},
    };
}

// In microseconds.
std::string ranking(const std::string& durations) {
    return "WITH totals AS (SELECT name, count(*) AS calls, sum(duration) AS total FROM (\n" +
           durations + ")\nGROUP BY name)\n" +
           list({"name, calls AS total_calls, total / 1000.0 AS total_duration",
                 "(total / calls) / 1000.0 AS average",
                 "total * 100.0 / (SELECT sum(total) FROM totals) AS percentage"}) +
           "\nFROM totals ORDER BY total DESC";
}

std::vector<View> summary_views(const std::string& kernel_name) {
    const std::string kernels = "SELECT " + kernel_name + " AS name, T.end - T.start AS duration" +
                                from("kernel_dispatch") +
                                join("info_kernel_symbol", "S", "T.kernel_id") +
                                outer_join("string", "R", "T.region_name_id");
    const auto and_named = [](std::string_view table) {
        return "\nUNION ALL SELECT S.string, T.end - T.start" + from(table) +
               join("string", "S", "T.name_id");
    };
    const std::string busy = R"(WITH totals AS (
SELECT guid, agent_id, sum(W.end - start) AS total, min(start) AS earliest, max(W.end) AS latest
FROM (SELECT guid, agent_id, start, K.end FROM rocpd_kernel_dispatch K
      UNION ALL SELECT guid, dst_agent_id, start, C.end FROM rocpd_memory_copy C) W
GROUP BY guid, agent_id),
wall AS (SELECT max(latest) - min(earliest) AS span FROM totals)
SELECT T.agent_id, A.type, T.total AS GpuTime, span AS WallTime, T.total * 1.0 / span AS Busy
FROM wall, totals T)";
    return {
        {"top_kernels", ranking(kernels)},
        {"top", ranking(kernels + and_named("memory_copy") + and_named("region"))},
        {"busy", busy + with_agent},
    };
}

std::string union_of(std::span<const std::string> selects) {
    std::string all;
    for (const std::string& select : selects) all += (all.empty() ? "" : "\nUNION ALL ") + select;
    return all;
}

}  // namespace

View plain_view(const Table& table, std::vector<std::string> selects) {
    // A LIMIT, even of none, makes SQLite index the union once for a join. Otherwise it would
    // repeat the join for every combination of the processes' tables.
    const std::string as_whole = selects.size() > 1 ? "\nLIMIT -1" : "";
    constexpr std::size_t max_terms = 500;  // SQLITE_MAX_COMPOUND_SELECT
    while (selects.size() > max_terms) {
        std::vector<std::string> groups;
        for (std::span<const std::string> rest = selects; !rest.empty();) {
            const auto group = rest.first(std::min(rest.size(), max_terms));
            groups.push_back("SELECT * FROM (" + union_of(group) + as_whole + ")");
            rest = rest.subspan(group.size());
        }
        selects = std::move(groups);
    }
    return {fmt::format("rocpd_{}", table.name), union_of(selects) + as_whole};
}

std::vector<View> joined_views(bool renames_kernels) {
    const std::string kernel_name =
        renames_kernels ? "coalesce(nullif(R.string, ''), S.display_name)" : "S.display_name";
    std::vector<View> all;
    for (const auto& some : {definition_views(), call_views(), work_views(kernel_name),
                             counter_views(kernel_name), summary_views(kernel_name)}) {
        all.insert(all.end(), some.begin(), some.end());
    }
    return all;
}

void create_views(const Database& database, const std::vector<TableSet>& sets) {
    const auto create = [&](const View& view) {
        database.execute(fmt::format("CREATE VIEW {} AS\n{}", identifier(view.name), view.select));
    };
    for (const Table& table : tables()) {
        std::vector<std::string> selects;
        selects.reserve(sets.size());
        for (const TableSet& set : sets) selects.push_back("SELECT * FROM " + set[table.name]);
        create(plain_view(table, std::move(selects)));
    }
    for (const View& view : joined_views()) create(view);
}

}  // namespace warpwave::exports::rocpd
