#include "collector/code_resolver.hpp"

#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/process.hpp"
#include "collector/inherited_files.hpp"
#include "symbols/frames.hpp"
#include "symbols/resolve.hpp"
#include "trace/writer.hpp"

namespace warpwave::collector {
namespace {

using records::Notice;

bool is_interrupt_pending() {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
}

}  // namespace

void CodeResolver::start(Recording& recording) {
    // The work has limits of its own, well within this one.
    constexpr std::uint64_t time_limit_ns = 600'000 * ns_per_ms;
    try {
        child_.emplace(
            [&](const File& output) {
                close_all_but({output.descriptor()});
                const symbols::Define define = symbols::define_into(output);
                if (!recording.catalog.codes.empty()) {
                    symbols::resolve_for_storing(recording.path, define);
                }
                if (!recording.catalog.frames.empty())
                    symbols::resolve_frames(recording.path, define);
            },
            time_limit_ns);
    } catch (const Error&) {
        // complete() says so.
    }
}

void CodeResolver::complete(Recording& recording) {
    try {
        trace::Writer writer(recording.path, trace::Writer::Start::after_last_block);
        const auto define = [&](const records::Definition& definition) {
            writer.define(definition);
            if (!std::holds_alternative<records::Instruction>(definition)) {
                recording.catalog.add(definition);
            }
        };
        if (child_) symbols::read_definitions(child_->output(), define);
        if (!child_ || child_->has_failed()) {
            define(Notice{Notice::Level::note,
                          "looking up the instructions was cut short, so the trace may lack "
                          "source files"});
        }
        writer.define(*recording.catalog.ending);
        writer.close();
    } catch (const Error& error) {
        recording.write_failed = true;
        recording.catalog.add(Notice{Notice::Level::warning, error.what()});
    }
    child_.reset();
}

void CodeResolver::poll() {
    for (; next_ < recordings_.size(); ++next_) {
        Recording& recording = recordings_[next_];
        if (!recording.needs_symbols() || recording.write_failed) continue;
        if (!child_ && !is_interrupted_) start(recording);
        if (child_ && is_interrupted_) child_->stop();
        if (child_ && !child_->has_ended()) return;
        complete(recording);
    }
}

void CodeResolver::finish() {
    const std::uint64_t patience_end_ns = boottime_ns() + 3000 * ns_per_ms;
    bool is_watched = isatty(STDERR_FILENO) == 1;
    for (poll(); next_ < recordings_.size(); poll()) {
        if (boottime_ns() > patience_end_ns && std::exchange(is_watched, false)) {
            print_message("looking up instructions and source lines");
        }
        sleep_ns(ns_per_ms);
        is_interrupted_ = is_interrupt_pending();
    }
}

}  // namespace warpwave::collector
