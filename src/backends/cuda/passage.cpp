#include "backends/cuda/passage.hpp"

#include <future>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/kernel_call.hpp"
#include "base/clock.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

using Holding = counters::Launch::Holding;

// The stall limit bounds the wait.
void await_release(const auto& request) {
    auto release = std::make_shared<std::promise<void>>();
    const std::future<void> released = release->get_future();
    request([release = std::move(release)] { release->set_value(); });
    released.wait();
}

Admission admit(const std::shared_ptr<counters::Job>& job) {
    Admission admission(job.get(), [job](const void*) { job->on_end(); });
    if (job->is_held()) await_release([&](auto release) { job->request_turn(std::move(release)); });
    return admission;
}

bool is_measured(const counters::Job& job) { return job.program() != nullptr || job.has_streams(); }

}  // namespace

Passage::Passage(Role role, CUpti_CallbackId function, const CUpti_CallbackData& call,
                 runtime::Submission& submission)
    : function_(function),
      call_(call),
      agent_(follow_context(call.context)),
      device_(CountingDevice::of(agent_)) {
    role == Role::begins_capture ? device_.collect() : device_.collect_if_finished();
    const runtime::Watch* const watch = submission.watch();
    if (role == Role::launches_kernel && watch != nullptr && watch->announced()) {
        launch_.emplace(submission, Holding::if_needed, static_cast<Replayer&>(*this));
    } else if (role == Role::launches_kernel || role == Role::launches_graph) {
        launch_.emplace(submission, Holding::if_needed, agent_);
    }
}

void Passage::enter() {
    const std::uint64_t start_ns = boottime_ns();
    const auto job = launch_ ? launch_->job() : nullptr;
    if (job != nullptr) {
        begin_run(job);
    } else {
        turn_.emplace(agent_, counters::Turn::Need::nothing);
        if (turn_->is_held())
            await_release([&](auto release) { turn_->request(std::move(release)); });
        if (launch_) tracing_.emplace(KernelTracing::Kind::usual);
    }
    // A job that is measured says why it failed.
    if (job != nullptr && is_measured(*job)) return;
    if (boottime_ns() - start_ns < runtime::settings().max_stall_ns) return;
    runtime::warn(
        "a CUDA call was held up for the stall limit (--max-stall or WARPWAVE_MAX_STALL), because "
        "kernels run one at a time while counting; it then went ahead");
}

void Passage::begin_run(const std::shared_ptr<counters::Job>& job) {
    const bool is_first_run = std::exchange(job_, job) != job;
    if (is_first_run) {
        runs_left_ = job->program() != nullptr ? job->program()->setup->pass_count : 1;
        if (job->runs_alone()) CountingDevice::prepare();
        admission_ = admit(job);
    }
    --runs_left_;
    try {
        if (job->runs_alone()) run_alone(is_first_run);
    } catch (const Error& error) {
        job->fail(error.what());
        tracing_.reset();
    }
    if (!tracing_) tracing_.emplace(KernelTracing::Kind::usual);
}

void Passage::run_alone(bool is_first_run) {
    // Its turn came because the wait for that one ran out, which the job explains.
    if (device_.has_run()) throw Error("another kernel was still running");
    device_.await_quiet();
    if (is_measured(*job_)) tracing_.emplace(KernelTracing::Kind::exact);
    const bool has_program = job_->program() != nullptr;
    if (has_program && job_->has_streams()) {
        job_->fail("an NVIDIA GPU cannot count a kernel while it streams counters; use two runs");
    }
    if (is_first_run) job_->on_start();
    device_.begin_run(call_.context, job_, has_program && !job_->has_streams(), admission_);
    has_run_ = true;
}

void Passage::end_run(bool is_launched) {
    tracing_.reset();
    if (runs_left_ == 0 || !is_launched) admission_.reset();
    if (std::exchange(has_run_, false)) device_.end_run();
}

void Passage::leave(bool has_succeeded) {
    end_run(has_succeeded);
    if (!launch_ || launch_->job() == nullptr) return;
    has_succeeded ? launch_->finish() : launch_->job()->cancel();
}

void Passage::save() {
    const KernelCall kernel(function_, call_);
    device_.await_quiet();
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
    launches().expect_rerun(call_.correlationId, [job](const records::DeviceWork& work) {
        job->set_times(work.start_ns, work.end_ns);
    });
    const KernelCall kernel(function_, call_);
    begin_run(job);
    const CUresult result = kernel.launch();
    end_run(result == CUDA_SUCCESS);
    check_driver(result, "launch the kernel again");
}

}  // namespace warpwave::cuda
