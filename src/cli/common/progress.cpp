#include "cli/common/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "cli/common/streams.hpp"
#include "collector/program.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

constexpr std::uint64_t fewest_records_shown = 250'000;

// Past a limit on the size of files, a write is to fail like any other.
constexpr std::array handled_signals{SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
std::array<struct sigaction, handled_signals.size()> earlier_actions;
volatile std::sig_atomic_t ending_signal = 0;

void remember(int signal) {
    if (signal == SIGXFSZ) return;
    ending_signal = signal;
    std::signal(signal, SIG_DFL);
}

bool is_in_foreground_of_terminal() {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) != 0 && (foreground <= 0 || foreground == getpgrp());
}

}  // namespace

PutOffSignals::PutOffSignals() {
    struct sigaction action {};
    action.sa_handler = remember;
    action.sa_flags = SA_RESTART;
    for (std::size_t index = 0; index < handled_signals.size(); ++index) {
        sigaction(handled_signals[index], nullptr, &earlier_actions[index]);
        if (earlier_actions[index].sa_handler == SIG_IGN) continue;
        sigaction(handled_signals[index], &action, nullptr);
    }
}

PutOffSignals::~PutOffSignals() {
    for (std::size_t index = 0; index < handled_signals.size(); ++index) {
        sigaction(handled_signals[index], &earlier_actions[index], nullptr);
    }
    if (ending_signal != 0) collector::die_by_signal(ending_signal);
}

Progress::Progress(analysis::Timeline& timeline, std::string activity)
    : timeline_(timeline), activity_(std::move(activity)) {
    for (analysis::Source& source : timeline_.sources) {
        for (std::size_t kind = 0; kind < records::event_kind_count; ++kind) {
            total_ += source.count_of(static_cast<records::EventKind>(kind));
        }
        source.on_progress = [this](std::uint64_t count) { advance(count); };
    }
    is_visible_ = total_ >= fewest_records_shown && is_in_foreground_of_terminal();
}

Progress::~Progress() {
    for (analysis::Source& source : timeline_.sources) source.on_progress = nullptr;
    if (!shown_.empty()) print_report("\r" + std::string(shown_.size(), ' ') + "\r");
}

void Progress::advance(std::uint64_t count) {
    if (ending_signal != 0) throw Interrupted();
    if (!is_visible_ || count == 0) return;
    done_ += count;
    // Some formats go through the records more than once.
    const std::uint64_t earlier_readings = (done_ - 1) / total_;
    const std::uint64_t percent = 100 * (done_ - earlier_readings * total_) / total_;
    show(fmt::format("warpwave: {}: {:3}% of {} records{}", activity_, percent,
                     exports::with_separators(total_),
                     earlier_readings > 0 ? fmt::format(", pass {}", earlier_readings + 1) : ""));
}

void Progress::show(std::string line) {
    if (line == shown_) return;
    shown_ = std::move(line);
    print_report("\r" + shown_);
}

}  // namespace warpwave::cli
