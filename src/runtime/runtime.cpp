#include "runtime/runtime.hpp"

#include <pthread.h>

#include <cstdlib>
#include <memory>

#include "base/file.hpp"
#include "base/numbers.hpp"
#include "base/process.hpp"
#include "base/thread.hpp"
#include "records/fields.hpp"
#include "records/ranks.hpp"
#include "runtime/call.hpp"
#include "runtime/code_objects.hpp"
#include "runtime/definitions.hpp"
#include "runtime/live_control.hpp"
#include "runtime/range.hpp"
#include "runtime/recorder.hpp"
#include "runtime/recording.hpp"
#include "runtime/registry.hpp"
#include "runtime/tools.hpp"
#include "runtime/watch.hpp"

namespace warpwave::runtime {
namespace {

// Never destroyed, since exit handlers read it.
union KeptSettings {
    constexpr KeptSettings() : value() {}
    ~KeptSettings() {}
    records::Settings value;
};
constinit KeptSettings kept_settings;
constinit records::Settings& run_settings = kept_settings.value;

// The child of a fork has only the forking thread, so no other may hold the lock at that moment.
// The child cannot unlock it either, being another thread, and makes a new one.
void prepare_for_forks() {
    pthread_atfork([] { registry().mutex.lock(); }, [] { registry().mutex.unlock(); },
                   [] {
                       std::construct_at(&registry().mutex);
                       reset_thread_state();
                       forget_lifetimes_in_child();
                       forget_unloads_in_child();
                       Watch::forget_count_in_child();
                       Range::disown_all_in_child();
                       forget_texts();
                       registry().stacks = {};
                       registry().notices.clear();
                       registry().stored_code.clear();
                       restart_recorder_in_child();
                   });
}

void read_stall_limit() {
    const std::string text = environment_variable(records::max_stall_variable);
    if (text.empty()) return;
    const auto [seconds, length] = read_real_number(text.c_str());
    if (length == text.size() && seconds >= 0 && seconds <= records::longest_stall_s) {
        run_settings.max_stall_ns = static_cast<std::uint64_t>(seconds * 1e9);
    } else {
        print_message(std::string(records::max_stall_variable) + " is ignored: it takes 0 to " +
                      std::to_string(records::longest_stall_s) + " seconds, not '" + text + "'");
    }
}

void start() {
    const NoCancellation no_cancellation;
    prepare_for_forks();
    library_folder();
    tick_source = best_tick_source();
    const std::string run_folder = environment_variable(records::run_folder_variable);
    if (run_folder.empty()) return read_stall_limit();
    const auto stored = read_small_file(records::settings_path(run_folder));
    if (!stored || !records::collector_is_alive(run_folder)) {
        print_message(
            "this process is not traced: its warpwave has ended, or runs as another user or on "
            "another machine");
        return;
    }
    const auto wanted = records::decode_fields<records::Settings>(*stored);
    if (!is_chosen(own_rank(wanted.ranks), wanted.ranks)) return;
    run_settings = wanted;
    tick_source = run_settings.ticks;
    set_up_recording(run_folder);
    follow_orders_of(run_folder);
}

}  // namespace

void initialize() { [[maybe_unused]] static const bool started = (guarded(start), true); }

const records::Settings& settings() { return run_settings; }

bool expects_listeners() { return run_settings.awaits_start || expects_tools(); }

// Resolved once, as the library starts: the loader may know it by a relative path.
std::string library_folder() {
    static const std::string& folder = *new std::string([] {
        std::string path = library_holding(&run_settings);
        const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr),
                                                              free);
        if (resolved != nullptr) path = resolved.get();
        return path.substr(0, path.rfind('/'));
    }());
    return folder;
}

bool wait_until(const std::function<bool()>& is_done) {
    const NoCancellation no_cancellation;
    const std::uint64_t deadline_ns = boottime_ns() + run_settings.max_stall_ns;
    while (!is_done()) {
        if (boottime_ns() >= deadline_ns) return false;
        sleep_ns(ns_per_ms);
    }
    return true;
}

void report_failure(const char* what) noexcept {
    try {
        warn(std::string("records may be missing, because tracing failed: ") + what);
    } catch (const std::exception&) {
        // Out of memory: there is no way left to say so.
    }
}

}  // namespace warpwave::runtime
