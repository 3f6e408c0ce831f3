#include "collector/signal_witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/file.hpp"
#include "collector/inherited_files.hpp"

namespace warpwave::collector {
namespace {

// `pkill warpwave` must not hit the witness, or it would pass for a signal to the group.
void shed_name() {
    prctl(PR_SET_NAME, "signal-witness");
    const std::size_t size = read_small_file("/proc/self/cmdline").value_or("").size();
    std::memset(program_invocation_name, 0, size);
}

[[noreturn]] void answer_questions(int socket) {
    shed_name();
    let_go_of_inherited_files();
    close(STDERR_FILENO);
    int signal = 0;
    while (recv(socket, &signal, sizeof signal, MSG_WAITALL) == sizeof signal) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, signal);
        const timespec no_wait{};
        const bool received = sigtimedwait(&wanted, nullptr, &no_wait) == signal;
        send(socket, &received, sizeof received, MSG_NOSIGNAL);
    }
    _exit(0);
}

}  // namespace

// Without a witness every signal is passed on, which at worst delivers one twice.
SignalWitness::SignalWitness() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
    pid_ = fork();
    if (pid_ == 0) {
        close(ends[0]);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    socket_ = ends[0];
    const timeval patience{1, 0};  // in case somebody has stopped it
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    also_received(SIGUSR1);  // answered once it has shed its name
}

SignalWitness::~SignalWitness() {
    if (socket_ >= 0) close(socket_);
    if (pid_ <= 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool SignalWitness::also_received(int signal) const {
    bool received = false;
    return send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
           recv(socket_, &received, sizeof received, 0) == sizeof received && received;
}

}  // namespace warpwave::collector
