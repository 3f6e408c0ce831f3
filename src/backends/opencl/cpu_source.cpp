#include "backends/opencl/cpu_source.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "backends/opencl/backend.hpp"
#include "backends/opencl/polled_stream.hpp"
#include "backends/opencl/worker_meter.hpp"
#include "base/clock.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::opencl {
namespace {

using counters::NativeCounter;
using counters::Refusal;

struct OsCounter {
    const char* name;
    const char* description;
    OsEvent event;
};

constexpr std::array<OsCounter, os_event_count> os_counters{{
    {"task_clock_ns", "Processor time of each worker thread, in nanoseconds", task_clock},
    {"page_faults", "Page faults of each worker thread, minor and major", page_faults},
    {"context_switches", "Times that each worker thread went to sleep or was preempted",
     context_switches},
}};

constexpr const char* portable_definitions = R"(rocprofiler-sdk:
  counters-schema-version: 1
  counters:
    - name: INSTRUCTIONS
      description: Instructions retired in user mode
      definitions:
        - expression: reduce(instructions, sum)
    - name: TCC_HIT
      description: Hits of the last-level cache
      definitions:
        - expression: reduce(cache_references - cache_misses, sum)
    - name: TCC_MISS
      description: Misses of the last-level cache
      definitions:
        - expression: reduce(cache_misses, sum)
)";

template <typename Table>
const typename Table::value_type* find_in(const Table& table, const std::string& name) {
    const auto found = std::ranges::find(table, name, &Table::value_type::name);
    return found != table.end() ? &*found : nullptr;
}

// Empty for a device whose kernels run on a pool of threads and nowhere else.
std::string find_obstacle(cl_device_id device) {
    auto* platform = query<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    const std::string name = query_text(next.clGetDeviceInfo, device, CL_DEVICE_NAME);
    const bool is_pocl = query_text(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME) ==
                         "Portable Computing Language";
    const bool has_pool =
        name.starts_with("pthread") || (name.starts_with("cpu") && !name.starts_with("cpu-tbb") &&
                                        !name.starts_with("cpu-minimal"));
    if (is_pocl && has_pool) return "";
    return "the OpenCL device '" + name +
           "' has no counters: it may run kernels on the program's own threads. Use PoCL's usual "
           "CPU driver, which it chooses when POCL_DEVICES is not set";
}

void warn_of_shared_pool(const Workers& workers) {
    static std::atomic<pid_t> last_found{0};
    const pid_t first = workers.all.front().thread;
    if (last_found.exchange(first) != first) return;
    runtime::warn(
        "two OpenCL devices share their worker threads, so the counters of each include what runs "
        "on the other meanwhile; use one at a time");
}

[[noreturn]] void refuse_without_layer() {
    throw Refusal(Refusal::Cause::no_counters,
                  "an OpenCL CPU device has no counters, because the OpenCL loader has no layers; "
                  "use ocl-icd 2.3 or later, or warpwave --tool");
}

}  // namespace

CpuSource::CpuSource(cl_device_id device)
    : device_(device),
      worker_count_(query<cl_uint>(next.clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS)),
      obstacle_(find_obstacle(device)) {}

// A loader that has not started our layer by now never will. `warpwave list` still shows the
// counters, since the command brings a loader that does.
void CpuSource::require_own_workers() const {
    if (!has_own_workers()) throw Refusal(Refusal::Cause::no_counters, obstacle_);
    if (!layer_is_started && runtime::expects_tools()) refuse_without_layer();
}

const Workers& CpuSource::workers() {
    require_own_workers();
    if (!layer_is_started) refuse_without_layer();
    const std::lock_guard lock(mutex_);
    if (refusal_ && refusal_->cause() == Refusal::Cause::busy && boottime_ns() >= next_search_ns_) {
        refusal_.reset();
    }
    if (!workers_ && !refusal_) {
        try {
            workers_ = call_the_roll(device_, worker_count_);
            warn_of_shared_pool(*workers_);
        } catch (const Refusal& refusal) {
            refusal_ = refusal;
            next_search_ns_ = boottime_ns() + pause_between_searches_ns_;
            pause_between_searches_ns_ = 2 * pause_between_searches_ns_ + 10'000 * ns_per_ms;
        }
    }
    if (refusal_) throw Refusal(*refusal_);
    return *workers_;
}

void CpuSource::look_for_workers() noexcept {
    runtime::guarded([this] {
        if (const std::lock_guard lock(mutex_); refusal_) return;
        try {
            workers();
        } catch (const Refusal&) {
            // It is thrown again.
        }
    });
}

bool CpuSource::calls_back_late() {
    const std::lock_guard lock(mutex_);
    return workers_ && !workers_->run_callbacks;
}

bool CpuSource::owns_this_thread() {
    if (this_thread_runs_callbacks()) return true;
    const std::lock_guard lock(mutex_);
    return workers_ && std::ranges::count(workers_->all, gettid(), &Worker::thread) > 0;
}

std::vector<NativeCounter> CpuSource::native_counters(counters::Use /*use*/) {
    require_own_workers();
    std::vector<NativeCounter> listed;
    for (const auto& [name, description, event] : os_counters) {
        if (is_counted_here(event)) listed.push_back({name, description, "OS"});
    }
    for (const PmuEvent& event : pmu_events) {
        if (why_not(event)) continue;
        listed.push_back(
            {event.name, std::string(event.description) + ", in user mode, by worker", "PMU"});
    }
    return listed;
}

std::optional<NativeCounter> CpuSource::find_unlisted(const std::string& name) {
    require_own_workers();
    if (const PmuEvent* event = find_in(pmu_events, name)) {
        if (const auto refusal = why_not(*event)) throw Refusal(*refusal);
    }
    const OsCounter* const counter = find_in(os_counters, name);
    if (counter == nullptr || is_counted_here(counter->event)) return std::nullopt;
    throw Refusal(Refusal::Cause::not_on_agent,
                  "cannot count " + name +
                      ": this system does not tell it. Mount /proc, or run outside the sandbox");
}

std::vector<counters::DefinitionText> CpuSource::definitions() {
    return {{"the portable counters of OpenCL's CPU devices", portable_definitions}};
}

counters::Shape CpuSource::shape_of(const counters::Event& /*event*/) {
    return {{counters::Axis::instance, worker_count_}};
}

std::unique_ptr<const counters::Setup> CpuSource::compile(std::span<const counters::Event> events,
                                                          counters::Use /*use*/) {
    const ErrnoGuard errno_guard;
    auto setup = std::make_unique<WorkerSetup>();
    for (const counters::Event& event : events) {
        if (const OsCounter* counter = find_in(os_counters, event.name)) {
            setup->wants[counter->event] = true;
            setup->places.push_back(counter->event);
        } else if (const PmuEvent* on_pmu = find_in(pmu_events, event.name)) {
            setup->places.push_back(os_event_count + setup->pmu.size());
            setup->pmu.push_back(on_pmu);
        } else {
            throw Refusal(Refusal::Cause::not_on_agent, "a CPU device cannot count " + event.name);
        }
    }
    const PmuGroup trial(0, setup->pmu);
    if (layer_is_started) workers();
    return setup;
}

std::unique_ptr<counters::Meter> CpuSource::open_meter(
    std::shared_ptr<const counters::Program> program) {
    return std::make_unique<WorkerMeter>(workers(), std::move(program));
}

std::optional<counters::Intervals> CpuSource::stream_intervals() {
    if (!has_own_workers()) return std::nullopt;
    return counters::Intervals{ns_per_ms / 10, ns_per_ms, 10'000 * ns_per_ms};
}

std::unique_ptr<counters::Stream> CpuSource::open_stream(
    std::shared_ptr<const counters::Program> program, std::uint64_t interval_ns) {
    constexpr std::size_t max_backlog_bytes = 16 << 20;
    const std::size_t sample_bytes =
        sizeof(counters::Sample) + program->offsets.back() * sizeof(double);
    return poll_meter(open_meter(std::move(program)), interval_ns,
                      max_backlog_bytes / sample_bytes);
}

}  // namespace warpwave::opencl
