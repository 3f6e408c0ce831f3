#include "collector/output_paths.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <climits>
#include <filesystem>

#include "base/error.hpp"
#include "base/process.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;

void replace_all(std::string& text, const std::string& from, const std::string& to) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
}

fs::path nearest_existing_folder(const std::string& prefix) {
    std::error_code ignored;
    fs::path folder = fs::path(prefix).parent_path();
    while (folder.has_relative_path() && !fs::exists(fs::symlink_status(folder, ignored))) {
        folder = folder.parent_path();
    }
    return folder.empty() ? "." : folder;
}

void check_name_lengths(const std::string& prefix) {
    constexpr std::size_t room_for_suffixes = 48;  // a pid, a number and the longest file name
    const std::string longest = prefix + std::string(room_for_suffixes, '_');
    bool fits = longest.size() < PATH_MAX;
    for (const fs::path& name : fs::path(longest)) fits = fits && name.string().size() <= NAME_MAX;
    if (fits) return;
    throw Error(
        fmt::format("the output path is too long: a prefix may have {} bytes, a folder's "
                    "name {}, and the whole {}",
                    NAME_MAX - room_for_suffixes, NAME_MAX, PATH_MAX - room_for_suffixes));
}

}  // namespace

OutputPaths::OutputPaths(const std::string& folder, const std::string& prefix)
    : pattern_((fs::path(folder) / prefix).string()) {
    const std::string example = prefix_for(getpid());
    check_name_lengths(example);
    // Only creating a file tells: access() knows nothing of quotas, or of what /proc denies root.
    const std::string probe = temporary_path(getpid());
    const int descriptor = open(probe.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) throw_errno("write to the output folder", fs::path(example).parent_path());
    close(descriptor);
    unlink(probe.c_str());
}

std::string OutputPaths::prefix_for(std::uint32_t pid) const {
    std::string prefix = pattern_;
    for (const auto& [key, value] : {std::pair<std::string, std::string>{"hostname", host_name()},
                                     {"pid", std::to_string(pid)}}) {
        replace_all(prefix, "%" + key + "%", value);
        replace_all(prefix, "{" + key + "}", value);
    }
    return prefix;
}

std::string OutputPaths::temporary_path(std::uint32_t pid) {
    return nearest_existing_folder(prefix_for(pid)) /
           fmt::format("warpwave-{}-{}-{}.wwt.part", host_name(), getpid(), temporary_count_++);
}

std::string OutputPaths::publish(const std::string& temporary_path, std::uint32_t pid) {
    const std::string wanted = prefix_for(pid);
    std::string prefix = wanted;
    // One pid can have several traces, through exec.
    for (int attempt = 1; !taken_.insert(prefix).second; ++attempt) {
        prefix = fmt::format("{}_{}", wanted, pid);
        if (attempt > 1) prefix += fmt::format("_{}", attempt);
    }
    const fs::path path = prefix + trace_suffix;
    std::error_code error;
    if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
    if (!error) fs::rename(temporary_path, path, error);
    if (error) {
        throw Error(fmt::format("cannot create '{}': {}; the trace is in '{}'", path.string(),
                                error.message(), temporary_path));
    }
    return prefix;
}

}  // namespace warpwave::collector
