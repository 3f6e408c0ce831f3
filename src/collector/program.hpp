#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/file.hpp"
#include "collector/signal_witness.hpp"
#include "records/definitions.hpp"

namespace warpwave::collector {

// The program could not be started.
class LaunchError : public Error {
  public:
    LaunchError(const std::string& program, int code);

    // As from a shell: 127 if there is no such program, else 126.
    int exit_status() const { return exit_status_; }

  private:
    int exit_status_;
};

// While it exists, signals wait to be passed on to the program instead of ending warpwave.
class HeldSignals {
  public:
    HeldSignals();
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals();

    // Gives the program the signal state that warpwave was started with.
    void restore_in_child() const;

    // It also returns once there is something to read from the descriptor.
    std::optional<siginfo_t> wait(std::uint64_t timeout_ns, int descriptor = -1) const;

  private:
    std::optional<File> arrivals_;  // readable while a signal waits
    sigset_t held_{};
    sigset_t original_mask_{};
    struct sigaction original_child_action_ {};
};

// The profiled program: a child with our standard streams, process group and environment.
class Program {
  public:
    Program(const std::vector<std::string>& command, const HeldSignals& signals,
            const SignalWitness& witness);

    std::uint32_t pid() const { return pid_; }

    // Passes on signals while it waits. Gives nothing if the program still runs.
    std::optional<records::Ending> wait(std::uint64_t timeout_ns, int descriptor = -1);

    // Whether such a signal as Ctrl-C's has come, whatever the program made of it.
    bool was_told_to_end() const { return was_told_to_end_; }

  private:
    const HeldSignals& signals_;
    const SignalWitness& witness_;
    pid_t pid_ = -1;
    bool was_told_to_end_ = false;
};

// Ends this process by the signal that ended the program, without a core dump of its own.
[[noreturn]] void die_by_signal(int signal);

}  // namespace warpwave::collector
