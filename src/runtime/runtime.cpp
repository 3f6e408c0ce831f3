#include "runtime/runtime.hpp"

#include <pthread.h>

#include <cstdlib>
#include <memory>

#include "base/file.hpp"
#include "base/process.hpp"
#include "base/real_number.hpp"
#include "base/thread.hpp"
#include "records/fields.hpp"
#include "records/ranks.hpp"
#include "runtime/call.hpp"
#include "runtime/code_objects.hpp"
#include "runtime/collection_periods.hpp"
#include "runtime/definitions.hpp"
#include "runtime/range.hpp"
#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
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

// Guarded by the registry's mutex.
Context* recorder_context = nullptr;
std::uint64_t open_resumes = 0;
bool is_resumed = false;
bool is_in_period = false;

void subscribe(Context& context, const records::Settings& settings) {
    const auto cuda_filter = [getters = settings.cuda_getters](const records::Operation& call) {
        return getters || !call.is_getter;
    };
    if (settings.opencl_calls) context.subscribe(Topic::opencl_calls);
    if (settings.cuda_calls) context.subscribe(Topic::cuda_runtime_calls, cuda_filter);
    if (settings.cuda_calls) context.subscribe(Topic::cuda_driver_calls, cuda_filter);
    if (settings.cuda_inner_calls) context.subscribe(Topic::cuda_inner_driver_calls, cuda_filter);
    if (settings.hip_runtime_calls) context.subscribe(Topic::hip_runtime_calls);
    if (settings.hip_compiler_calls) context.subscribe(Topic::hip_compiler_calls);
    if (settings.hsa_core_calls) context.subscribe(Topic::hsa_core_calls);
    if (settings.hsa_amd_calls) context.subscribe(Topic::hsa_amd_calls);
    if (settings.hsa_image_calls) context.subscribe(Topic::hsa_image_calls);
    if (settings.hsa_finalizer_calls) context.subscribe(Topic::hsa_finalizer_calls);
    if (settings.rccl_calls) context.subscribe(Topic::rccl_calls);
    if (settings.rocdecode_calls) context.subscribe(Topic::rocdecode_calls);
    if (settings.rocjpeg_calls) context.subscribe(Topic::rocjpeg_calls);
    if (settings.kernels) context.subscribe(Topic::kernels);
    if (settings.copies) context.subscribe(Topic::copies);
    if (settings.allocations) context.subscribe(Topic::allocations);
    if (settings.scratch_memory) context.subscribe(Topic::scratch_memory);
    if (settings.markers) context.subscribe(Topic::marker_ranges);
    if (settings.markers) context.subscribe(Topic::marker_control_calls);
    context.subscribe(Topic::openmp_events, [&settings](const records::Operation& event) {
        return (settings.openmp_operations >> event.id & 1) != 0;
    });
}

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
                       registry().texts = {};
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

// Not under the registry's mutex, as a fork takes the clients' first. Another thread may pause or
// resume meanwhile, so whoever is last looks again.
void let_services_follow_recorder() {
    if (registry().services.empty()) return;
    bool is_recording = false;
    do {
        is_recording = recorder_context->is_active();
        for (CommandService* service : registry().services) {
            is_recording ? service->resume() : service->pause();
        }
    } while (is_recording != recorder_context->is_active());
}

void change_recording(const auto& change) {
    {
        const std::lock_guard lock(registry().mutex);
        if (recorder_context == nullptr) return;
        change();
        is_resumed&& is_in_period ? recorder_context->start() : recorder_context->stop();
    }
    let_services_follow_recorder();
}

void set_in_period(bool is_on) {
    change_recording([is_on] { is_in_period = is_on; });
}

template <typename Request>
Request read_request(const std::string& path) {
    const auto stored = read_small_file(path);
    if (!stored) throw Error("the request in '" + path + "' cannot be read");
    return records::decode_fields<Request>(*stored);
}

void set_up_counting(const std::string& run_folder) {
    try {
        registry().services.push_back(&create_command_counting(
            read_request<records::CounterRequest>(records::counters_path(run_folder))));
    } catch (const Error& error) {
        notify(records::Notice::Level::error, std::string("nothing is counted: ") + error.what());
    }
}

void set_up_inspection(const std::string& run_folder) {
    try {
        const auto [sampling, probes] =
            read_request<records::InspectionRequest>(records::inspection_path(run_folder));
        if (sampling) registry().services.push_back(&create_command_sampling(*sampling));
        if (probes) registry().services.push_back(&create_command_probing(*probes));
    } catch (const Error& error) {
        notify(records::Notice::Level::error,
               std::string("no kernel is looked into: ") + error.what());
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
    if (!stored || !collector_is_alive(run_folder)) {
        print_message(
            "this process is not traced: its warpwave has ended, or runs as another user or on "
            "another machine");
        return;
    }
    const auto wanted = records::decode_fields<records::Settings>(*stored);
    if (!is_chosen(own_rank(wanted.ranks), wanted.ranks)) return;
    run_settings = wanted;
    tick_source = run_settings.ticks;

    recorder_context = new Context(start_recorder(run_folder));
    subscribe(*recorder_context, run_settings);
    is_resumed = !run_settings.starts_paused;
    if (run_settings.counting != records::Counting::nothing) set_up_counting(run_folder);
    if (run_settings.inspects_kernels) set_up_inspection(run_folder);
    if (run_settings.periods.empty()) return set_in_period(true);
    notify(records::Notice::Level::note, "only what began in a collection period was recorded");
    follow_collection_periods(set_in_period);
}

}  // namespace

void initialize() { [[maybe_unused]] static const bool started = (guarded(start), true); }

const records::Settings& settings() { return run_settings; }

void pause_recording() {
    change_recording([] {
        if (open_resumes > 0) --open_resumes;
        if (open_resumes == 0) is_resumed = false;
    });
}

void resume_recording() {
    change_recording([] {
        if (run_settings.counts_resumes) ++open_resumes;
        is_resumed = true;
    });
}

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
