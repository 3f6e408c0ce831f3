#include "records/own_origin.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "base/file.hpp"
#include "base/process.hpp"
#include "records/ranks.hpp"

namespace warpwave::records {
namespace {

std::string first_line_of(const std::string& path) {
    const std::string text = read_small_file(path, 256).value_or("");
    return text.substr(0, text.find('\n'));
}

// It must fit a chunk of the stream.
std::map<std::string, std::string> own_environment() {
    constexpr std::size_t max_variable_bytes = 32 << 10;
    constexpr std::size_t max_total_bytes = 384 << 10;
    std::vector<std::string_view> entries;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        entries.emplace_back(*entry);
    }
    std::ranges::stable_sort(entries, {}, &std::string_view::size);
    std::map<std::string, std::string> variables;
    std::size_t total_bytes = 0;
    for (const std::string_view entry : entries) {
        total_bytes += entry.size() + 4;
        if (entry.size() > max_variable_bytes || total_bytes > max_total_bytes) break;
        const std::size_t sign = entry.find('=');
        if (sign == std::string_view::npos) continue;
        variables.emplace(entry.substr(0, sign), entry.substr(sign + 1));
    }
    return variables;
}

std::uint32_t count_siblings() {
    const std::string parent = std::to_string(getppid());
    const auto children = read_small_file("/proc/" + parent + "/task/" + parent + "/children");
    return static_cast<std::uint32_t>(split(children.value_or(""), ' ').size());
}

}  // namespace

std::int64_t own_clock_offset_ns() {
    const std::string offsets = read_small_file("/proc/self/timens_offsets").value_or("");
    for (const std::string& line : split(offsets, '\n')) {
        const std::vector<std::string> words = split(line, ' ');
        if (words.size() != 3 || words[0] != "boottime") continue;
        return std::atoll(words[1].c_str()) * 1'000'000'000 + std::atoll(words[2].c_str());
    }
    return 0;
}

Origin own_origin(const RankChoice& choice) {
    utsname system{};
    uname(&system);
    char folder[PATH_MAX];
    const Rank rank = own_rank(choice);
    Origin origin{.machine_id = first_line_of("/etc/machine-id"),
                  .boot_id = first_line_of("/proc/sys/kernel/random/boot_id"),
                  .system_name = system.sysname,
                  .release = system.release,
                  .version = system.version,
                  .hardware_name = system.machine,
                  .domain_name = system.domainname,
                  .rank = rank.number,
                  .world_size = rank.world_size,
                  .environment = own_environment(),
                  .launch_id = rank.launch_id,
                  .job_id = environment_variable("SLURM_JOB_ID").substr(0, 256),
                  .clock_offset_ns = own_clock_offset_ns(),
                  .group_id = static_cast<std::uint32_t>(getpgrp()),
                  .session_id = static_cast<std::uint32_t>(getsid(0)),
                  .sibling_count = count_siblings(),
                  .working_folder = getcwd(folder, sizeof folder) != nullptr ? folder : ""};
    const auto narrowed = [](std::uint64_t value) {
        return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, UINT32_MAX));
    };
    for (const IterationRange& range : choice.ranges) {
        origin.chosen_ranks.push_back({narrowed(range.first), narrowed(range.last)});
    }
    return origin;
}

}  // namespace warpwave::records
