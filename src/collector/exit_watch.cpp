#include "collector/exit_watch.hpp"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace warpwave::collector {
namespace {

using Reason = records::Ending::Reason;

// The kernel's pidfd_info, which older headers lack.
struct ProcessInfo {
    static constexpr std::uint64_t has_status = 1 << 3;

    std::uint64_t mask = has_status;
    std::uint64_t cgroup = 0;
    std::uint32_t thread_id = 0;
    std::uint32_t pid = 0;
    std::uint32_t parent_pid = 0;
    std::uint32_t credentials[8] = {};
    std::int32_t status = 0;
};

std::optional<ProcessInfo> info_on(const File& process) {
    ProcessInfo info;
    if (ioctl(process.descriptor(), _IOWR(0xff, 11, ProcessInfo), &info) != 0) return std::nullopt;
    return info;
}

}  // namespace

ExitWatch::ExitWatch(std::uint32_t pid, std::uint32_t parent_pid) {
    const auto descriptor = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
    if (descriptor < 0) return;
    File process(descriptor, "process");
    const std::optional<ProcessInfo> info = info_on(process);
    if (info && info->parent_pid == parent_pid) process_.emplace(std::move(process));
}

std::optional<records::Ending> ExitWatch::ending(std::uint64_t end_ns) const {
    const std::optional<ProcessInfo> info = process_ ? info_on(*process_) : std::nullopt;
    if (!info || (info->mask & ProcessInfo::has_status) == 0) return std::nullopt;
    const int status = info->status;
    const bool killed = WIFSIGNALED(status);
    return records::Ending{
        end_ns, killed ? Reason::killed : Reason::exited,
        static_cast<std::uint32_t>(killed ? WTERMSIG(status) : WEXITSTATUS(status))};
}

}  // namespace warpwave::collector
