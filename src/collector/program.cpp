#include "collector/program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/file.hpp"

namespace warpwave::collector {
namespace {

using Reason = records::Ending::Reason;

// Lets a blocked signal take its action on this process.
void take_signal(int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    sigprocmask(SIG_BLOCK, &only, nullptr);
}

// The shell waits for us, so we must stop too, unless the order to go on has come already.
void stop_with_program() {
    sigset_t pending;
    sigpending(&pending);
    if (sigismember(&pending, SIGCONT) == 0) take_signal(SIGTSTP);
}

bool is_order_to_end(int signal) {
    return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT;
}

}  // namespace

LaunchError::LaunchError(const std::string& program, int code)
    : Error("cannot run '" + program + "': " + describe_errno(code)),
      exit_status_(code == ENOENT ? 127 : 126) {}

HeldSignals::HeldSignals() {
    sigfillset(&held_);
    for (const int signal : {SIGTTIN, SIGTTOU}) sigdelset(&held_, signal);
    sigprocmask(SIG_BLOCK, &held_, &original_mask_);
    arrivals_.emplace(signalfd(-1, &held_, SFD_CLOEXEC), "signals");
    // If SIGCHLD were ignored, the program's exit status would be discarded.
    struct sigaction default_action {};
    sigaction(SIGCHLD, &default_action, &original_child_action_);
}

HeldSignals::~HeldSignals() {
    // What came for the program too late is not meant for us.
    while (wait(0)) {
    }
    // A closed pipe or a file size limit is to be an error of a write, not the end of warpwave.
    sigset_t mask = original_mask_;
    sigaddset(&mask, SIGPIPE);
    sigaddset(&mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
}

void HeldSignals::restore_in_child() const {
    sigaction(SIGCHLD, &original_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

std::optional<siginfo_t> HeldSignals::wait(std::uint64_t timeout_ns, int descriptor) const {
    const timespec timeout = to_timespec(timeout_ns);
    pollfd awaited[]{{arrivals_->descriptor(), POLLIN}, {descriptor, POLLIN}};
    ppoll(awaited, std::size(awaited), &timeout, nullptr);
    const timespec no_wait{};
    siginfo_t signal{};
    if (sigtimedwait(&held_, &signal, &no_wait) < 0) return std::nullopt;
    return signal;
}

Program::Program(const std::vector<std::string>& command, const HeldSignals& signals,
                 const SignalWitness& witness)
    : signals_(signals), witness_(witness) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);

    // A successful exec closes the pipe; a failed one sends its errno through it.
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw LaunchError(command.front(), errno);
    const File from_child(ends[0], "pipe");
    File to_parent(ends[1], "pipe");
    pid_ = fork();
    if (pid_ < 0) throw LaunchError(command.front(), errno);
    if (pid_ == 0) {
        signals_.restore_in_child();
        execvp(words.front(), words.data());
        const int code = errno;
        _exit(write(ends[1], &code, sizeof code) == sizeof code ? 127 : 126);
    }
    to_parent.close();
    if (int code = 0; from_child.read(&code, sizeof code) == sizeof code) {
        waitpid(pid_, nullptr, 0);
        throw LaunchError(command.front(), code);
    }
}

std::optional<records::Ending> Program::wait(std::uint64_t timeout_ns, int descriptor) {
    const std::optional<siginfo_t> signal = signals_.wait(timeout_ns, descriptor);
    if (!signal) return std::nullopt;

    if (signal->si_signo == SIGCHLD) {
        int status = 0;
        if (waitpid(pid_, &status, WNOHANG) != pid_) return std::nullopt;
        const bool killed = WIFSIGNALED(status);
        return records::Ending{
            boottime_ns(), killed ? Reason::killed : Reason::exited,
            static_cast<std::uint32_t>(killed ? WTERMSIG(status) : WEXITSTATUS(status))};
    }
    // Our own writes raise SIGPIPE and SIGXFSZ. What the program sends its parent is not for it.
    const bool is_sent = signal->si_code == SI_USER;
    const bool is_internal = is_sent && (signal->si_pid == getpid() || signal->si_pid == pid_);
    const bool program_has_it =
        witness_.also_received(signal->si_signo) && getpgid(pid_) == getpgrp();
    if (!is_internal && !program_has_it) kill(pid_, signal->si_signo);
    if (!is_internal && is_order_to_end(signal->si_signo)) was_told_to_end_ = true;
    if (signal->si_signo == SIGTSTP) stop_with_program();
    return std::nullopt;
}

void die_by_signal(int signal) {
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(signal, SIG_DFL);
    take_signal(signal);
    _exit(128 + signal);  // the first process of a container cannot be killed this way
}

}  // namespace warpwave::collector
