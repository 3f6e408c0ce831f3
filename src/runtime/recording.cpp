#include "runtime/recording.hpp"

#include "base/file.hpp"
#include "records/fields.hpp"
#include "runtime/collection_periods.hpp"
#include "runtime/definitions.hpp"
#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::runtime {
namespace {

std::atomic<Context*> recorder_context{nullptr};
std::atomic<int> changes_under_way{0};

// Guarded by the registry's mutex.
std::uint64_t open_resumes = 0;
bool is_resumed = false;
bool is_in_period = false;
bool is_switched_on = false;
std::uint64_t stopped_ns = 0;
std::uint64_t noted_until_ns = 0;

bool should_record() { return is_resumed && is_in_period && is_switched_on; }

// Not under the registry's mutex, as a fork takes the clients' first. Another thread may pause or
// resume meanwhile, so whoever is last looks again.
void let_services_follow_recorder() {
    if (registry().services.empty()) return;
    bool is_recording = false;
    do {
        is_recording = recorder_context.load()->is_active();
        for (CommandService* service : registry().services) {
            is_recording ? service->resume() : service->pause();
        }
    } while (is_recording != recorder_context.load()->is_active());
}

// Lets a reader tell a pause from a device that was idle.
void note_pause(bool is_starting) {
    constexpr std::uint64_t least_ns = 10 * ns_per_ms;
    const std::uint64_t now_ns = boottime_ns();
    if (!is_starting) stopped_ns = now_ns;
    if (!is_starting || stopped_ns == 0 || now_ns <= noted_until_ns) return;
    noted_until_ns = std::max(now_ns, stopped_ns + least_ns);
    record(records::Pause{stopped_ns, noted_until_ns});
}

// The back ends wake first, so that the first kernel is recorded.
void change_recording(const auto& change) {
    Context* const context = recorder_context;
    if (context == nullptr) return;
    ++changes_under_way;
    std::unique_lock lock(registry().mutex);
    change();
    if (should_record()) {
        lock.unlock();
        for (Backend* backend : backends()) guarded([&] { backend->wake(); });
        lock.lock();
    }
    if (should_record() != context->is_active()) guarded([] { note_pause(should_record()); });
    should_record() ? context->start() : context->stop();
    lock.unlock();
    --changes_under_way;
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

}  // namespace

void set_up_recording(const std::string& run_folder) {
    {
        const std::lock_guard lock(registry().mutex);
        auto* const context = new Context(start_recorder(run_folder));
        context->subscribe(Topic::openmp_events, [](const records::Operation& event) {
            return (settings().openmp_operations >> event.id & 1) != 0;
        });
        is_resumed = !settings().starts_paused;
        is_in_period = settings().periods.empty();
        recorder_context = context;
    }
    choose_topics(settings().topics());
    if (settings().counting != records::Counting::nothing) set_up_counting(run_folder);
    if (settings().inspects_kernels) set_up_inspection(run_folder);
    if (settings().periods.empty()) return;
    notify(records::Notice::Level::note, "only what began in a collection period was recorded");
    follow_collection_periods(set_in_period);
}

bool is_recording_set_up() { return recorder_context != nullptr; }

void choose_topics(std::uint32_t topics) {
    records::Settings wanted;
    wanted.set_topics(topics);
    const Context::Filter all = [](const records::Operation&) { return true; };
    const Context::Filter calls = [getters = wanted.cuda_getters](const records::Operation& call) {
        return getters || !call.is_getter;
    };
    const auto choose = [](Topic topic, bool is_wanted, const Context::Filter& filter) {
        recorder_context.load()->subscribe(topic, is_wanted ? filter : nullptr);
    };
    for (const records::Family& family : records::families) {
        if (family.flag != nullptr) choose(topic_of(family.api), wanted.traces(family.api), calls);
    }
    choose(Topic::cuda_inner_driver_calls, wanted.cuda_inner_calls, calls);
    choose(Topic::kernels, wanted.kernels, all);
    choose(Topic::copies, wanted.copies, all);
    choose(Topic::allocations, wanted.allocations, all);
    choose(Topic::scratch_memory, wanted.scratch_memory, all);
}

void switch_recording(bool is_on) {
    change_recording([is_on] { is_switched_on = is_on; });
}

void pause_recording() {
    change_recording([] {
        if (open_resumes > 0) --open_resumes;
        if (open_resumes == 0) is_resumed = false;
    });
}

void resume_recording() {
    change_recording([] {
        if (settings().counts_resumes) ++open_resumes;
        is_resumed = true;
    });
}

bool recorder_may_start() {
    if (changes_under_way > 0) return true;
    const Context* const context = recorder_context;
    return context != nullptr && context->is_active();
}

}  // namespace warpwave::runtime
