#include "collector/other_processes.hpp"

#include <unistd.h>

#include <set>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "base/process.hpp"
#include "records/orders.hpp"

namespace warpwave::collector {
namespace {

std::string read_about(std::uint32_t pid, const char* file) {
    return read_small_file("/proc/" + std::to_string(pid) + "/" + file, 64 << 20).value_or("");
}

// The words after a name such as "PPid:".
std::vector<std::string> status_field(std::uint32_t pid, std::string_view name) {
    for (const std::string& line : split(read_about(pid, "status"), '\n')) {
        if (line.starts_with(name)) return split(line.substr(name.size()), '\t');
    }
    return {};
}

// Itself first.
std::vector<std::uint32_t> lineage_of(std::uint32_t pid) {
    std::vector<std::uint32_t> lineage;
    while (pid != 0 && std::ranges::count(lineage, pid) == 0) {
        lineage.push_back(pid);
        const std::vector<std::string> parent = status_field(pid, "PPid:");
        pid = parent.empty() ? 0 : static_cast<std::uint32_t>(std::stoul(parent.front()));
    }
    return lineage;
}

// Whoever has to do with a run folder has its orders mapped.
std::vector<std::string> folders_mapped_by(std::uint32_t pid, bool are_hosted) {
    constexpr std::string_view end = "/orders";
    std::vector<std::string> folders;
    for (const std::string& line : split(read_about(pid, "maps"), '\n')) {
        if (!line.ends_with(end) || line.find("/warpwave-") == std::string::npos) continue;
        const std::size_t start = line.find('/');
        const std::string folder = line.substr(start, line.size() - end.size() - start);
        const bool is_hosted = records::OrdersFile(folder)->is_hosted != 0;
        if (is_hosted == are_hosted) folders.push_back(folder);
    }
    return folders;
}

}  // namespace

std::vector<std::string> command_of(std::uint32_t pid) {
    return split(read_about(pid, "cmdline"), '\0');
}

bool is_in_family(const records::Process& process, std::uint32_t pid, bool has_children) {
    return process.pid == pid ||
           (has_children && std::ranges::count(lineage_of(process.parent_pid), pid) > 0);
}

std::string run_folder_around(std::uint32_t pid) {
    for (const std::uint32_t each : lineage_of(pid)) {
        const std::vector<std::string> folders = folders_mapped_by(each, false);
        if (!folders.empty()) return folders.front();
    }
    return "";
}

std::vector<std::string> host_folders_of(std::uint32_t pid, bool has_children) {
    std::set<std::string> folders;
    for (const std::string& name :
         has_children ? names_in("/proc") : std::vector{std::to_string(pid)}) {
        if (!is_numbered(name, "")) continue;
        const auto other = static_cast<std::uint32_t>(std::stoul(name));
        if (std::ranges::count(lineage_of(other), pid) == 0) continue;
        if (!folders_mapped_by(other, false).empty()) continue;  // a warpwave that has attached
        for (std::string& folder : folders_mapped_by(other, true))
            folders.insert(std::move(folder));
    }
    return {folders.begin(), folders.end()};
}

void check_own_process(std::uint32_t pid) {
    const std::vector<std::string> users = status_field(pid, "Uid:");
    const std::vector<std::string> state = status_field(pid, "State:");
    if (users.size() < 2 || state.empty()) throw Error("there is no such process");
    if (users[1] != std::to_string(geteuid())) {
        throw Error("it belongs to another user (uid " + users[1] + "): run warpwave as that user");
    }
    if (state.front().starts_with('Z')) throw Error("it has ended");
    if (read_about(pid, "maps").empty()) {
        throw Error("its memory map may not be read, as it is setuid or not dumpable");
    }
}

bool has_loaded(std::uint32_t pid, std::string_view library) {
    return read_about(pid, "maps").find(library) != std::string::npos;
}

}  // namespace warpwave::collector
