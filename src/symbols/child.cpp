#include "symbols/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace warpwave::symbols {
namespace {

[[noreturn]] void run_in_child(const std::function<void(const File&)>& work, const File& output,
                               pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGCHLD, SIG_DFL);
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0) _exit(1);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
    try {
        work(output);
        _exit(0);
    } catch (...) {
        _exit(1);
    }
}

}  // namespace

MemoryFile::MemoryFile(const char* name) : File(in_memory(name)) {}

std::string_view MemoryFile::contents() {
    if (!mapping_ && size() == 0) return {};
    if (!mapping_) mapping_.emplace(*this);
    return {mapping_->data(), mapping_->size()};
}

Child::Child(const std::function<void(const File&)>& work, std::uint64_t time_limit_ns)
    : deadline_ns_(boottime_ns() + time_limit_ns) {
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw Error("cannot start a process: " + describe_errno(errno));
    if (pid_ == 0) run_in_child(work, output_, parent);
}

bool Child::has_ended() {
    if (pid_ > 0 && waitpid(pid_, &status_, WNOHANG) != 0) pid_ = -1;
    if (boottime_ns() > deadline_ns_) stop();
    return pid_ < 0;
}

void Child::wait() {
    while (!has_ended()) sleep_ns(ns_per_ms);
}

void Child::stop() {
    if (pid_ < 0) return;
    kill(pid_, SIGKILL);
    while (waitpid(pid_, &status_, 0) < 0 && errno == EINTR) {
    }
    pid_ = -1;
    was_stopped_ = true;
}

}  // namespace warpwave::symbols
