#include "backends/cuda/counting_device.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <map>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/range_batch.hpp"
#include "backends/cuda/replay_batch.hpp"
#include "base/thread.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/chore.hpp"

namespace warpwave::cuda {
namespace {

constexpr std::uint64_t collecting_patience_ns = 100 * ns_per_ms;
constexpr std::uint64_t turn_patience_ns = 1000 * ns_per_ms;
constexpr std::uint64_t refusal_repeated_ns = 1000 * ns_per_ms;
constexpr std::uint64_t idle_before_decoding_ns = 100 * ns_per_ms;
// No other process can count while the profiler is open, but opening it takes 0.3 s.
constexpr std::uint64_t idle_before_closing_ns = 2000 * ns_per_ms;

struct Devices {
    std::mutex mutex;
    std::map<AgentId, CountingDevice*> by_agent;
};

std::atomic<pid_t> owner{0};  // a forked child must leave CUDA alone
std::atomic<bool> is_exiting{false};

counters::Chore& caretaker(counters::Chore::Task* task) {
    static auto& chore = *new counters::Chore("warpwave-ranges", task, ns_per_ms);
    return chore;
}

// Anew once CUPTI has counted, so that it runs before what CUPTI made for that is destroyed.
void arrange_closing_at_exit(bool has_counted) {
    static std::array<std::atomic<bool>, 2> is_arranged{};
    if (is_arranged.at(has_counted ? 1 : 0).exchange(true)) return;
    std::atexit([] { runtime::guarded([] { CountingDevice::await_all(true); }); });
}

bool patches_code(const counters::Program& program) {
    return std::ranges::any_of(program.events, [](const counters::Event& event) {
        return event.name.find("sass_") != std::string::npos;
    });
}

void explain_elapsed_times(const counters::Program& program) {
    const auto depends_on_time = [](const counters::Event& event) {
        const auto has = [&](const char* part) {
            return event.name.find(part) != std::string::npos;
        };
        return has("elapsed") || has("duration") || has("per_second");
    };
    if (std::ranges::none_of(program.events, depends_on_time)) return;
    runtime::notify(
        records::Notice::Level::note,
        "on CUDA, counters of elapsed time take in some tens of microseconds around each "
        "kernel, so short kernels' rates and percentages of peak are too low");
}

}  // namespace

CountingDevice& CountingDevice::of(AgentId agent) {
    auto& [mutex, devices] = immortal<Devices>();
    const std::lock_guard lock(mutex);
    if (devices.empty()) owner = getpid();
    CountingDevice*& device = devices[agent];
    if (device == nullptr) device = new CountingDevice(agent);
    return *device;
}

std::vector<CountingDevice*> CountingDevice::all() {
    std::vector<CountingDevice*> list;
    if (owner != getpid()) return list;
    auto& [mutex, devices] = immortal<Devices>();
    const std::lock_guard lock(mutex);
    list.reserve(devices.size());
    for (const auto& [agent, device] : devices) list.push_back(device);
    return list;
}

void CountingDevice::prepare() { caretaker(look_after_all).prepare(); }

// It is held for as long as CUPTI takes, which is up to a second unless it hangs.
std::unique_lock<std::timed_mutex> CountingDevice::lock() {
    std::unique_lock lock(mutex_, runtime::stall_limit() + std::chrono::seconds(5));
    if (!lock) throw Error("CUPTI's range profiler does not answer");
    return lock;
}

void CountingDevice::await_quiet() {
    require_idle_waits();
    if (owner != getpid()) throw Error("they were launched in a child that CUDA does not serve");
    // What has outlasted one wait is not waited for again.
    const std::uint64_t patience_ns = is_stuck_ ? short_kernel_ns : runtime::stall_ns();
    const bool is_quiet =
        wait_for(patience_ns, [this] { return !has_run(); }) && await_idle(agent_, patience_ns);
    if (is_capturing()) throw Error("they were launched while a stream was being captured");
    is_stuck_ = !is_quiet;
    if (is_quiet) return;
    throw Error(
        "work on their GPU did not end within the stall limit. If it waits for a later kernel, "
        "leave that out (--kernel-exclude-regex); if it is just slow, raise the limit (--max-stall "
        "or WARPWAVE_MAX_STALL)");
}

void CountingDevice::begin_run(CUcontext context, const Counted& counted, RunEnd on_end) {
    const auto held = lock();
    if (is_exiting) throw Error("they were launched after the program had begun to exit");
    if (has_run()) throw Error("another kernel was still running");
    if (counted.job != nullptr) open_range(context, counted);
    has_open_range_ = counted.job != nullptr;
    arrange_closing_at_exit(has_open_range_);
    on_end_ = std::move(on_end);
    run_context_ = context;
    stage_ = Stage::launching;
}

void CountingDevice::open_range(CUcontext context, const Counted& counted) {
    if (boottime_ns() < refusal_ends_ns_) throw Error(refusal_);
    const bool is_sampled = counted.job->is_sampled();
    std::shared_ptr<const counters::Program> program = counted.job->program();
    if (batch_ && (batch_context_ != context || !batch_->suits(counted))) {
        if (!is_sampled) program = widened(program);
        reach(Goal::closed);
    }
    try {
        if (!batch_) {
            explain_elapsed_times(*program);
            batch_ = is_sampled ? std::make_unique<SampledBatch>(program, gaps_)
                                : new_range_batch(context, program);
            batch_context_ = context;
            has_samples_ = is_sampled;
            if (patches_code(*program)) has_patched_ = true;
        }
        batch_->open_range(counted);
    } catch (const Error& error) {
        // Without a batch, the refusal was quick and may be over in a moment.
        if (batch_) refusal_ends_ns_ = boottime_ns() + refusal_repeated_ns;
        refusal_ = error.what();
        drop_batch(refusal_);
        throw;
    }
    has_ranges_ = true;
    has_tried_collecting_ = false;
}

std::unique_ptr<CountingDevice::Batch> CountingDevice::new_range_batch(
    CUcontext context, const std::shared_ptr<const counters::Program>& program) {
    decoder().expect_profiler_kernels();
    const bool has_many = program->setup->pass_count == 1 || runtime::settings().batches_replays;
    return std::make_unique<RangeBatch<counters::Job>>(
        program, open_range_profiler(context, program, has_many ? max_ranges_in_batch : 1,
                                     [this] { give_way(); }));
}

// Changing the counters takes 0.3 s, so those in use are kept as far as one pass has room.
std::shared_ptr<const counters::Program> CountingDevice::widened(
    const std::shared_ptr<const counters::Program>& wanted) const {
    if (wanted->setup->pass_count > 1 || batch_->program().setup->pass_count > 1) return wanted;
    std::vector<counters::Event> events;
    std::ranges::set_union(wanted->events, batch_->program().events, std::back_inserter(events));
    try {
        return counters::program_for(agent_, std::move(events), counters::Use::dispatch);
    } catch (const counters::Refusal&) {
        return wanted;
    }
}

// After any error, nothing that the profiler has or would give is trusted.
void CountingDevice::use_batch(const auto& act) {
    if (!batch_) return;
    try {
        act(*batch_);
    } catch (const Error& error) {
        drop_batch(error.what());
    }
    has_ranges_ = batch_ && !batch_->is_empty();
}

void CountingDevice::drop_batch(const std::string& reason) {
    if (batch_) batch_->fail(reason);
    batch_.reset();
    batch_context_ = nullptr;
    has_ranges_ = false;
}

void CountingDevice::reach(Goal goal) {
    use_batch([](Batch& batch) { batch.decode(); });
    if (goal == Goal::closed) drop_batch("");
}

void CountingDevice::end_run(std::uint64_t patience_ns) {
    if (await_idle(agent_, patience_ns)) return close_run();
    ++left_turns_;
    stage_ = Stage::left_running;
    caretaker(look_after_all).wake();
}

void CountingDevice::catch_up() {
    if (left_turns_ == 0 || !await_idle(agent_, ns_per_ms)) return;
    wait_for(turn_patience_ns, [this] { return left_turns_ == 0; });
}

void CountingDevice::close_run() {
    auto held = lock();
    const RunEnd on_end = std::exchange(on_end_, nullptr);
    if (std::exchange(has_open_range_, false)) {
        use_batch([](Batch& batch) { batch.close_range(); });
        last_run_ns_ = boottime_ns();
        caretaker(look_after_all).wake();
    }
    is_stuck_ = false;
    stage_ = Stage::ending;
    held.unlock();
    if (on_end) runtime::guarded([&] { on_end(true); });
    stage_ = Stage::none;
}

// It does not queue behind a long kernel, which would then count as keeping another waiting.
bool CountingDevice::settle(Goal goal, std::uint64_t patience_ns) {
    const auto is_left_running = [this] { return stage_ == Stage::left_running; };
    const auto is_awaited = [&] { return is_left_running() || stage_ == Stage::ending; };
    if (!wait_for(patience_ns, [&] { return !is_awaited(); })) return false;
    if (goal == Goal::decoded ? !has_ranges_ : batch_context_ == nullptr) return true;

    if (has_samples_) {  // which need neither a turn nor an idle device
        const auto held = lock();
        if (has_run() || !has_samples_) return false;
        reach(goal);
        return true;
    }
    const BatchBreak batch_break(patience_ns);
    if (batch_break.has_failed()) return false;
    counters::Turn turn(agent_, counters::Turn::Need::solitude);
    const auto has_turn = std::make_shared<std::atomic<bool>>(false);
    turn.request([has_turn] { *has_turn = true; });
    wait_for(std::min(turn_patience_ns, runtime::stall_ns() / 2),
             [&] { return *has_turn || is_left_running(); });
    if (!*has_turn || !await_idle(agent_, patience_ns)) return false;
    const auto held = lock();
    if (has_run()) return false;
    reach(goal);
    return true;
}

void CountingDevice::collect() {
    if (has_ranges_ || has_run()) settle(Goal::decoded, collecting_patience_ns);
}

void CountingDevice::collect_if_finished() {
    if (!has_ranges_ || has_run() || !counters::Client::admit(agent_).empty()) return;
    if (!has_tried_collecting_.exchange(true)) collect();
}

void CountingDevice::collect_all() {
    const NoCancellation no_cancellation;
    for (CountingDevice* device : all()) device->collect();
}

bool CountingDevice::settle_within_stall_limit(Goal goal) {
    return runtime::wait_until([&] { return settle(goal, collecting_patience_ns); });
}

void CountingDevice::close_for_good() {
    if (batch_context_ == nullptr && !has_run()) return;
    if (settle_within_stall_limit(Goal::closed)) return;
    auto held = lock();
    if (batch_) batch_->abandon_profiler();
    drop_batch("their GPU was still busy when their context or the program ended");
    if (stage_ != Stage::left_running) return;
    const RunEnd on_end = std::exchange(on_end_, nullptr);
    held.unlock();
    if (on_end) on_end(false);
}

void CountingDevice::await_all(bool is_at_exit) {
    const NoCancellation no_cancellation;
    const BatchBreak batch_break;
    if (is_at_exit && is_exiting.exchange(true)) return;
    for (CountingDevice* device : all()) {
        is_at_exit ? device->close_for_good()
                   : (void)device->settle_within_stall_limit(Goal::decoded);
    }
}

// Closing a profiler after its context has gone crashes.
void CountingDevice::leave_context(CUcontext context) {
    const BatchBreak batch_break;
    for (CountingDevice* device : all()) {
        if (device->batch_context_ == context ||
            (device->has_run() && device->run_context_ == context)) {
            device->close_for_good();
        } else if (device->agent_ == agent_of(context)) {
            wait_for(runtime::stall_ns(), [device] { return !device->has_run(); });
        }
    }
}

bool CountingDevice::is_any_open() {
    return std::ranges::any_of(
        all(), [](const CountingDevice* device) { return device->batch_context_ != nullptr; });
}

void CountingDevice::forget_patches() {
    if (!has_patched_ || batch_context_ == nullptr) return;
    if (!await_idle(agent_, runtime::stall_ns())) return;
    const auto held = lock();
    if (!has_run()) reach(Goal::closed);
}

// The claimant may have the turn already, so this does without it.
void CountingDevice::give_way() {
    if (!wait_for(collecting_patience_ns, [this] { return !has_run(); })) return;
    if (!await_idle(agent_, collecting_patience_ns)) return;
    const std::unique_lock held(mutex_, std::chrono::nanoseconds(turn_patience_ns));
    if (held && !has_run()) reach(Goal::closed);
}

void CountingDevice::watch_long_kernel() {
    const std::unique_lock held(mutex_, std::try_to_lock);
    if (held) use_batch([](Batch& batch) { batch.watch_long_kernel(); });
}

void CountingDevice::tidy_up() {
    const std::uint64_t last_run_ns = last_run_ns_;
    const std::uint64_t now_ns = boottime_ns();
    if (has_run() || now_ns - std::max(last_run_ns, last_tidied_ns_) < idle_before_decoding_ns) {
        return;
    }
    last_tidied_ns_ = now_ns;
    settle(now_ns - last_run_ns < idle_before_closing_ns ? Goal::decoded : Goal::closed, ns_per_ms);
}

// A range takes in the time until it is closed, so long kernels are watched closely.
bool CountingDevice::look_after_all() {
    const std::vector<CountingDevice*> devices = all();
    const auto is_left_running = [](const CountingDevice* device) {
        return device->stage_ == Stage::left_running;
    };
    while (std::ranges::any_of(devices, is_left_running) && !is_capturing()) {
        for (CountingDevice* device : devices) {
            if (!is_left_running(device)) continue;
            device->watch_long_kernel();
            if (await_idle(device->agent_, 5 * ns_per_ms)) {
                device->close_run();
                --device->left_turns_;
            }
        }
    }
    bool has_work = false;
    for (CountingDevice* device : devices) {
        if (!is_exiting) device->tidy_up();
        has_work = has_work || is_left_running(device) || device->batch_context_ != nullptr;
    }
    return has_work;
}

}  // namespace warpwave::cuda
