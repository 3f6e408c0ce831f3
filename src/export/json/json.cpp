#include "analysis/profile.hpp"
#include "base/file.hpp"
#include "export/formats.hpp"
#include "export/json/process.hpp"
#include "export/output_file.hpp"

namespace warpwave::exports {
namespace json {
namespace {

void write_strings(Writer& out, const Process& process) {
    const std::string& prefix = process.request.prefix;
    const std::string stem = std::string(file_name(prefix));
    process.names.write(out);
    write_messages(out, process);
    write_dimensions(out, process.catalog);
    write_instructions(out, process);
    out.key("att_filenames").list([&] {
        for (const DispatchId dispatch : process.inventory.traced_dispatches) {
            out.value(stem + "_dispatch_" + std::to_string(number(dispatch)) + ".att");
        }
    });
    out.key("code_object_snapshot_filenames").list([] {});  // the images stay in the trace
}

void write_statistics(Writer& out, const analysis::Statistics& durations) {
    out.field("count", durations.count()).field("sum", durations.total_ns());
    out.field("sqr", durations.sum_of_squares());
    out.field("min", durations.min_ns()).field("max", durations.max_ns());
    out.field("mean", durations.mean_ns()).field("stddev", durations.deviation_ns());
    out.field("variance", durations.variance());
}

void write_domain(Writer& out, const std::vector<analysis::Row>& rows) {
    out.field("domain", analysis::name_of(rows.front().domain));
    out.key("stats").object([&] {
        write_statistics(out, analysis::total_of(rows));
        out.key("operations").objects(rows, [&](const analysis::Row& row) {
            out.field("key", row.name);
            out.key("value").object([&] { write_statistics(out, row.durations); });
        });
    });
}

void write_summary(Writer& out, const Process& process) {
    const Settings& settings = process.request.settings;
    out.key("summary").list([&] {
        if (!settings.has_statistics && !settings.tables.is_wanted()) return;
        const analysis::Profile profile = analysis::profile_of(process.source, settings.naming);
        for (const std::vector<analysis::Row>& rows : profile.rows) {
            if (!rows.empty()) out.object([&] { write_domain(out, rows); });
        }
    });
}

void write_process(Writer& out, const Process& process) {
    write_metadata(out, process);
    write_agents(out, process.catalog);
    write_counters(out, process.catalog);
    out.key("strings").object([&] { write_strings(out, process); });
    write_code(out, process);
    write_summary(out, process);
    out.key("callback_records").object([&] { write_counter_records(out, process); });
    out.key("buffer_records").object([&] {
        write_trace_records(out, process);
        write_samples(out, process);
    });
}

}  // namespace

std::string write_file(const Request& request, std::string_view suffix, Writer::Layout layout,
                       const std::function<void(Writer&, const analysis::Source&)>& write_members) {
    std::string path = request.prefix + std::string(suffix);
    OutputFile file(path);
    Writer out([&](std::string_view piece) { file.write(piece); }, layout);
    out.object([&] {
        out.key("rocprofiler-sdk-tool")
            .objects(request.timeline.sources,
                     [&](const analysis::Source& source) { write_members(out, source); });
    });
    out.flush();
    file.write("\n");
    file.close();
    return path;
}

}  // namespace json

Paths write_json(const Request& request) {
    return {json::write_file(request, "_results.json", json::Writer::Layout::one_line,
                             [&](json::Writer& out, const analysis::Source& source) {
                                 json::write_process(out, {request, source});
                             })};
}

}  // namespace warpwave::exports
