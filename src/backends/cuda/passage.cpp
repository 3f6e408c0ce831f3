#include "backends/cuda/passage.hpp"

#include "backends/cuda/backend.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/kernel_call.hpp"
#include "base/clock.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

using Holding = counters::Launch::Holding;

std::shared_ptr<const void> await_turn(const std::shared_ptr<counters::Job>& job) {
    std::shared_ptr<const void> turn(job.get(), [job](const void*) { job->on_end(); });
    if (job->is_held()) await_release([&](auto release) { job->request_turn(std::move(release)); });
    return turn;
}

bool is_measured(const counters::Job& job) {
    return job.program() != nullptr || job.has_streams() || job.wants_instruction_counts();
}

std::uint64_t block_count_of(const runtime::Description& what) {
    const auto& [grid, block] = std::tie(std::get<records::KernelDispatch>(what.event).grid,
                                         std::get<records::KernelDispatch>(what.event).workgroup);
    const std::uint64_t block_threads = std::uint64_t{block.x} * block.y * block.z;
    return block_threads == 0 ? 0 : grid.x * grid.y * grid.z / block_threads;
}

}  // namespace

Passage::Passage(Role role, CUpti_CallbackId function, const CUpti_CallbackData& call,
                 runtime::Submission& submission)
    : role_(role),
      function_(function),
      call_(call),
      agent_(follow_context(call.context)),
      device_(CountingDevice::of(agent_)) {
    device_.catch_up();
    role == Role::begins_capture ? CountingDevice::collect_all() : device_.collect_if_finished();
    const runtime::Watch* const watch = submission.watch();
    if (role == Role::launches_kernel && watch != nullptr && watch->announced()) {
        block_count_ = block_count_of(*watch->announced());
        launch_.emplace(submission, Holding::if_needed, static_cast<Replayer&>(*this));
    } else if (role == Role::launches_kernel || role == Role::launches_graph) {
        stay_out_of_batch();
        launch_.emplace(submission, Holding::if_needed, agent_);
    }
    stay_out_of_batch();
}

std::shared_ptr<OwnRecord> Passage::enter(runtime::Submission& submission) {
    const std::uint64_t start_ns = boottime_ns();
    const auto job = launch_ ? launch_->job() : nullptr;
    job != nullptr ? begin_run(job) : take_turn_without_job();
    if (run_ == nullptr || !job->is_sampled()) device_.admit_other_work();

    // A job that is measured says why it failed.
    if ((job == nullptr || !is_measured(*job)) && boottime_ns() - start_ns >= runtime::stall_ns()) {
        runtime::warn(
            "a CUDA call was held up for the stall limit (--max-stall or WARPWAVE_MAX_STALL), "
            "because kernels run one at a time while counting; it then went ahead");
    }
    if (run_ == nullptr || !run_->stopwatch) return record_without_times(submission);
    run_->record = record_of(submission);
    run_->stopwatch->start();
    return run_->record;
}

// A capture keeps us from using any GPU, so it waits for the counted kernels of all.
void Passage::take_turn_without_job() {
    for (const CountingDevice* device : CountingDevice::all()) {
        if (device == &device_ || role_ == Role::begins_capture) turns_.take_on(device->agent());
    }
    if (launch_) set_tracing(KernelTracing::State::on);
}

void Passage::set_tracing(KernelTracing::State state) {
    tracing_ = std::make_shared<KernelTracing>(state);
}

// Without CUPTI's record the channel is not known, so the stream stands for the queue.
std::shared_ptr<OwnRecord> Passage::record_of(runtime::Submission& submission) const {
    const runtime::Description what = *submission.watch()->announced();
    std::uint32_t stream = 0;
    cupti.cuptiGetStreamIdEx(call_.context, KernelCall(function_, call_).stream(), 0, &stream);
    auto record = std::make_shared<OwnRecord>(std::move(submission), what);
    record->work().queue = what.queue;
    record->work().stream = decoder().stream_id(stream);
    return record;
}

// Null if CUPTI traces the kernel, as it does unless another has outlasted the stall limit.
std::shared_ptr<OwnRecord> Passage::record_without_times(runtime::Submission& submission) {
    if (!launch_ || !KernelTracing::is_off()) return nullptr;
    runtime::warn(
        "a kernel whose instructions were counted outlasted the stall limit (--max-stall or "
        "WARPWAVE_MAX_STALL), so those launched meanwhile have no times. If it waits for one of "
        "them, it never ends: leave it out (--kernel-exclude-regex)");
    if (submission.watch() == nullptr || !submission.watch()->announced()) return nullptr;
    untimed_record_ = record_of(submission);
    records::DeviceWork& work = untimed_record_->work();
    work.start_ns = work.end_ns = boottime_ns();
    work.timing = records::Timing::missing;
    return untimed_record_;
}

void Passage::begin_run(const std::shared_ptr<counters::Job>& job) {
    const bool is_new_job = std::exchange(job_, job) != job;
    if (is_new_job) {
        const bool has_all_passes_now = job->program() != nullptr && batch_entry_ == nullptr;
        runs_left_ = has_all_passes_now ? job->program()->setup->pass_count : 1;
        if (job->runs_alone()) CountingDevice::prepare();
        job_turn_ = await_turn(job);
    }
    --runs_left_;
    try {
        if (job->runs_alone()) run_alone(is_new_job);
    } catch (const Error& error) {
        job->fail(error.what());
        tracing_.reset();
    }
    if (!tracing_) set_tracing(is_rerun_ ? KernelTracing::State::off : KernelTracing::State::on);
}

void Passage::run_alone(bool is_new_job) {
    // Its turn came because the wait for that one ran out, which the job explains.
    if (device_.has_run()) throw Error("another kernel was still running");
    device_.await_quiet();
    const bool is_untraced = is_measured(*job_) || is_rerun_;
    if (is_untraced) set_tracing(KernelTracing::State::off);
    const bool has_program = job_->program() != nullptr;
    if (has_program && job_->has_streams()) {
        job_->fail("an NVIDIA GPU cannot count a kernel while it streams counters; use two runs");
    }
    if (job_->wants_instruction_counts() && (has_program || job_->has_streams())) {
        throw Error("counters would take in the code that counts instructions; use two runs");
    }
    if (is_new_job) job_->on_start();

    const auto run = std::make_shared<Run>();
    run->job = job_;
    run->turn = job_turn_;
    CUstream stream = KernelCall(function_, call_).stream();
    if (job_->wants_instruction_counts()) {
        run->tracing = tracing_;
        run->counter = open_instruction_counter(call_.context, agent_);
    }
    device_.begin_run(call_.context,
                      {has_program && !job_->has_streams() ? job_ : nullptr, block_count_,
                       batch_entry_ != nullptr && batch_entry_->follows_others()},
                      [run](bool is_idle) { run->on_end(is_idle); });
    run_ = run;
    if (is_untraced) run->stopwatch.emplace(call_.context, stream);
}

void Passage::Run::on_end(bool is_idle) {
    if (!stopwatch) return;
    records::DeviceWork unrecorded;
    records::DeviceWork& work = record != nullptr ? record->work() : unrecorded;
    stopwatch->finish(work);
    if (!is_idle) job->fail("their GPU was still busy when their context or the program ended");
    if (work.timing != records::Timing::measured) job->fail("they ended in an error");
    if (counter != nullptr) read_instructions(is_idle);
    job->set_times(work.start_ns, work.end_ns);
    record.reset();
}

void Passage::Run::read_instructions(bool is_idle) {
    try {
        is_idle ? job->set_findings({.counts = counter->read()}) : counter->abandon();
    } catch (const Error& error) {
        job->fail(error.what());
    }
    counter.reset();
    tracing.reset();
}

void Passage::end_run(bool is_launched) {
    if (untimed_record_ != nullptr && !is_launched) untimed_record_->cancel();
    if (run_ != nullptr && run_->stopwatch) run_->stopwatch->stop();
    if (run_ != nullptr && run_->record != nullptr && !is_launched) run_->record->cancel();
    tracing_.reset();
    if (runs_left_ == 0 || !is_launched) job_turn_.reset();
    if (run_ == nullptr) return;
    run_.reset();
    device_.end_run(batch_entry_ != nullptr ? runtime::stall_ns()
                                            : CountingDevice::short_kernel_ns);
}

void Passage::leave(bool has_succeeded) {
    if (!has_succeeded && job_ != nullptr) job_->cancel();
    end_run(has_succeeded);
    if (has_succeeded && launch_) launch_->finish();
    if (batch_entry_ != nullptr && job_ != nullptr) batch_entry_->add(job_, has_succeeded);
}

bool Passage::join_or_end_batch(bool may_join) {
    if (may_join) batch_entry_ = BatchEntry::join(function_, call_);
    stay_out_of_batch();
    return batch_entry_ != nullptr;
}

// Before the turn, which a kernel that is joining may be about to wait for.
void Passage::stay_out_of_batch() {
    if (batch_entry_ == nullptr && !batch_break_) batch_break_.emplace();
}

// Another GPU may be copying into this one's memory.
void Passage::save() {
    const KernelCall kernel(function_, call_);
    device_.await_quiet();
    for (CountingDevice* device : CountingDevice::all()) {
        if (device != &device_) device->await_quiet();
    }
    snapshot_.emplace(kernel);
}

bool Passage::await_run() {
    try {
        device_.await_quiet();
        return true;
    } catch (const Error&) {
        return false;
    }
}

// A tool may have launched kernels between the passes.
void Passage::restore() {
    device_.await_quiet();
    snapshot_->restore();
}

void Passage::run_again(const std::shared_ptr<counters::Job>& job) {
    const KernelCall kernel(function_, call_);
    is_rerun_ = true;
    begin_run(job);
    if (run_ != nullptr) {
        run_->stopwatch->start();
    } else {
        job->set_times(0, 0);  // it has failed, or nothing was asked of it
    }
    const CUresult result = kernel.launch();
    end_run(result == CUDA_SUCCESS);
    check_driver(result, "launch the kernel again");
}

}  // namespace warpwave::cuda
