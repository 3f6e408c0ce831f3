#include "collector/run_files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/file.hpp"
#include "base/folders.hpp"
#include "records/families.hpp"
#include "records/thread_trace_coding.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;

// Whether it is a plain file with the mark near its start.
bool has_mark(const fs::path& path, std::string_view mark, std::size_t within_bytes = 512) {
    std::error_code ignored;
    return fs::is_regular_file(fs::symlink_status(path, ignored)) &&
           read_small_file(path, within_bytes).value_or("").find(mark) != std::string::npos;
}

void remove_if_marked(const fs::path& path, std::string_view mark) {
    if (has_mark(path, mark)) unlink(path.c_str());
}

void remove_otf2(const std::string& stem) {
    if (!has_mark(stem + ".otf2", "OTF2")) return;
    std::error_code ignored;
    if (fs::is_directory(fs::symlink_status(stem, ignored))) {
        for (const std::string& name : names_in(stem)) {
            if (!is_numbered(name, "", ".evt") && !is_numbered(name, "", ".def")) continue;
            unlink((fs::path(stem) / name).c_str());
        }
        rmdir(stem.c_str());
    }
    unlink((stem + ".def").c_str());
    unlink((stem + ".otf2").c_str());
}

void remove_database(const std::string& path) {
    if (!has_mark(path, "SQLite format 3", 16) || !has_mark(path, "rocpd_", 1 << 20)) return;
    // SQLite would apply a journal that is left over to the next database of that name.
    for (const char* end : {"", "-journal", "-wal", "-shm"}) unlink((path + end).c_str());
}

void remove_thread_traces(const fs::path& prefix) {
    const std::string start = prefix.filename().string() + "_dispatch_";
    for (const std::string& name : names_in(prefix.parent_path())) {
        if (!is_numbered(name, start, ".att")) continue;
        remove_if_marked(prefix.parent_path() / name, records::thread_trace::start_mark);
    }
}

void remove_csv_files(const std::string& prefix) {
    const auto remove = [&](std::string_view name, std::string_view columns) {
        remove_if_marked(fmt::format("{}_{}.csv", prefix, name), columns);
    };
    constexpr std::string_view times = R"("Start_Timestamp","End_Timestamp")";
    constexpr std::string_view statistics = R"("Name","Calls","TotalDurationNs")";
    for (const records::DomainNames& domain : records::domains) {
        remove(fmt::format("{}_trace", domain.file_stem), times);
        remove(fmt::format("{}_stats", domain.file_stem), statistics);
    }
    remove("domain_stats", statistics);
    remove("incomplete", "\"Reason\"\n");
    remove("agent_info", R"("Node_Id","Logical_Node_Id")");
    // The columns tell the second from the first under a prefix that ends in "_spm".
    remove("counter_collection", R"("SGPR_Count","Counter_Name")");
    remove("spm_counter_collection", R"("Follows_Loss")");
    remove("pc_sampling_host_trap", R"("Sample_Timestamp")");
    remove("pc_sampling_stochastic", R"("Sample_Timestamp")");
    remove("instruction_counts", R"("Code_Object_Offset")");
}

}  // namespace

void remove_outputs(const std::string& prefix, const std::string& table_name) {
    constexpr std::string_view json_mark = R"("rocprofiler-sdk-tool")";
    remove_csv_files(prefix);
    remove_if_marked(prefix + "_results.json", json_mark);
    remove_if_marked(prefix + "_config.json", json_mark);
    remove_if_marked(prefix + "_collection_periods.log", "--\ndelay:");
    // Perfetto's files have no mark. This is the tag of their first packet.
    if (const std::string path = prefix + "_results.pftrace"; has_mark(path, "\x0a", 1)) {
        unlink(path.c_str());
    }
    remove_database(prefix + "_results.db");
    remove_otf2(prefix + "_results");
    remove_thread_traces(prefix);
    if (!table_name.empty() && table_name.find('/') == std::string::npos) {
        remove_if_marked(fmt::format("{}_{}.txt", prefix, table_name), "ROCPROFV3 ");
    }
}

}  // namespace warpwave::collector
