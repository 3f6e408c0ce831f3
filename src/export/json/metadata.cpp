#include <rocprofiler-sdk/version.h>

#include <algorithm>
#include <filesystem>

#include "base/stable_hash.hpp"
#include "base/utf8.hpp"
#include "export/completeness.hpp"
#include "export/json/config.hpp"
#include "export/json/objects.hpp"
#include "export/json/process.hpp"

namespace warpwave::exports::json {
namespace {

// The prefix has the folder and the name that were asked for, with their placeholders filled in.
// The name is taken to be as many of its last parts as it was written with.
std::pair<std::string, std::string> folder_and_name(const Request& request) {
    const std::filesystem::path whole =
        std::filesystem::absolute(request.prefix).lexically_normal();
    std::filesystem::path folder = whole.parent_path();
    for (auto slashes = std::ranges::count(request.settings.prefix, '/'); slashes > 0; --slashes) {
        folder = folder.parent_path();
    }
    return {folder, whole.lexically_relative(folder)};
}

Options output_settings(const Request& request, bool renames_kernels) {
    constexpr std::array units{"nsec", "usec", "msec", "sec"};
    const Settings& settings = request.settings;
    const auto [folder, name] = folder_and_name(request);
    return {{"output_path", folder},
            {"output_file", name},
            {"tmp_directory", ""},
            {"raw_output_path", settings.folder},
            {"raw_output_file", settings.prefix},
            {"raw_tmp_directory", ""},
            {"perfetto_shmem_size_hint", settings.perfetto.shared_memory_kib},
            {"perfetto_buffer_size", settings.perfetto.buffer_kib},
            {"perfetto_buffer_fill_policy", settings.perfetto.fill_policy},
            {"perfetto_backend", settings.perfetto.backend},
            {"summary", settings.tables.has_total},
            {"summary_per_domain", settings.tables.has_each_domain},
            {"summary_groups", settings.tables.groups},
            {"summary_unit", units.at(number(settings.tables.unit))},
            {"summary_file", settings.tables.destination},
            {"csv_output", settings.formats.contains(Format::csv)},
            {"json_output", settings.formats.contains(Format::json)},
            {"pftrace_output", settings.formats.contains(Format::pftrace)},
            {"otf2_output", settings.formats.contains(Format::otf2)},
            {"summary_output", settings.tables.is_wanted()},
            {"rocpd_output", settings.formats.contains(Format::rocpd)},
            {"kernel_rename", renames_kernels},
            {"group_by_queue", settings.groups_by_queue}};
}

Options output_settings(const Request& request, const Inventory& inventory) {
    return output_settings(request,
                           request.settings.naming.renames_kernels && !inventory.labels.empty());
}

void write_options(Writer& out, const Options& options) {
    out.object([&] {
        for (const auto& [name, content] : options) {
            out.key(name);
            std::visit([&](const auto& each) { out.value(each); }, content);
        }
    });
}

void write_node(Writer& out, const trace::Catalog& catalog) {
    const records::Origin& origin = catalog.origin;
    const Node node = node_of(catalog);
    out.key("node").object([&] {
        out.field("id", node.id).field("hash", node.hash).field("machine_id", origin.machine_id);
        out.field("system_name", origin.system_name).field("hostname", catalog.process.host);
        out.field("release", origin.release).field("version", origin.version);
        out.field("hardware_name", origin.hardware_name).field("domain_name", origin.domain_name);
    });
}

void write_run(Writer& out, const analysis::Source& source, const Options& config) {
    const trace::Catalog& catalog = source.catalog();
    out.field("pid", catalog.process.pid);
    out.field("init_time", source.start_ns()).field("fini_time", source.end_ns());
    out.field("command", catalog.process.command);
    write_options(out.key("config"), config);
}

void write_environment(Writer& out, const records::Origin& origin) {
    std::map<std::string, std::string_view> variables;  // repaired names may be equal
    for (const auto& [name, text] : origin.environment) variables.emplace(valid_utf8(name), text);
    out.key("environment").object([&] {
        for (const auto& [name, text] : variables) out.foreign_key(name).value(text);
    });
}

void write_completeness(Writer& out, const trace::Catalog& catalog) {
    const std::vector<std::string> reasons = gaps(catalog);
    out.key("completeness").object([&] {
        out.field("is_complete", reasons.empty()).field("reasons", reasons);
        out.key("kinds").objects(balances(catalog), [&](const Balance& balance) {
            out.field("kind", plural_of(balance.kind)).field("submitted", balance.submitted);
            out.field("recorded", balance.recorded).field("dropped", balance.dropped);
            out.field("unfinished", balance.unfinished);
        });
    });
}

// The numbers are those of the tool API.
void write_build(Writer& out) {
    out.key("build_spec").object([&] {
        out.field("version_major", ROCPROFILER_VERSION_MAJOR);
        out.field("version_minor", ROCPROFILER_VERSION_MINOR);
        out.field("version_patch", ROCPROFILER_VERSION_PATCH);
        out.field("warpwave_version", WARPWAVE_VERSION);
    });
}

}  // namespace

// The hash is cut to 63 bits so that SQLite can hold it.
Node node_of(const trace::Catalog& catalog) {
    const std::string& machine = catalog.origin.machine_id;
    const std::uint64_t hash = stable_hash(machine.empty() ? catalog.process.host : machine) >> 1;
    return {hash % 0xffff'ffff, hash};
}

void write_metadata(Writer& out, const Process& process) {
    const records::Origin& origin = process.catalog.origin;
    out.key("metadata").object([&] {
        write_node(out, process.catalog);
        write_run(out, process.source, output_settings(process.request, process.inventory));
        write_completeness(out, process.catalog);
        if (origin.rank) out.field("rank", *origin.rank).field("world_size", origin.world_size);
        if (!origin.environment.empty()) write_environment(out, origin);
    });
}

std::string config_text(const Request& request, const Inventory& inventory) {
    return text_of([&](Writer& out) { write_options(out, output_settings(request, inventory)); });
}

std::string write_config(const Request& request, const Options& options) {
    const Options::value_type renaming{"kernel_rename", true};
    Options config = output_settings(request, std::ranges::count(options, renaming) != 0);
    for (const auto& option : options) {
        if (std::ranges::count(config, option.first, &Options::value_type::first) != 0) continue;
        config.push_back(option);
    }
    const auto write_process = [&](Writer& out, const analysis::Source& source) {
        out.key("metadata").object([&] {
            write_run(out, source, config);
            write_build(out);
            write_environment(out, source.catalog().origin);
        });
    };
    return write_file(request, "_config.json", Writer::Layout::indented, write_process);
}

}  // namespace warpwave::exports::json
