#include "backends/opencl/measurement.hpp"

#include <algorithm>
#include <utility>

#include "base/clock.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::opencl {

Measurement::Measurement(std::shared_ptr<counters::Job> job, CpuSource* source)
    : job_(std::move(job)), source_(source) {
    if (job_->program() == nullptr || is_on_cpu()) return;
    job_->fail(
        "a GPU's counters cannot be read around OpenCL kernels. Launch them with CUDA or HIP, or "
        "count the whole device");
}

void Measurement::try_to(const auto& act) {
    runtime::guarded([&] {
        try {
            act();
        } catch (const Error& error) {
            meter_.reset();
            job_->fail(error.what());
        }
    });
}

// PoCL compiles a kernel on the worker that then starts it, so that worker begins anew. The others
// are read here, where it does not add to the kernel's time.
void Measurement::begin() {
    const std::lock_guard lock(mutex_);
    if (stage_ != Stage::held) return;
    stage_ = Stage::begun;
    if (is_on_cpu() && (job_->program() != nullptr || job_->has_streams())) {
        try_to([this] {
            workers_run_callbacks_ = source_->workers().run_callbacks;
            if (job_->program() != nullptr) meter_.emplace(source_->workers(), job_->program());
        });
    }
    if (!workers_run_callbacks_) job_->on_start();
    begun_ns_ = boottime_ns();
}

void Measurement::on_running() {
    const std::lock_guard lock(mutex_);
    if (stage_ != Stage::begun || !workers_run_callbacks_) return;
    stage_ = Stage::running;
    job_->on_start();
    if (meter_) try_to([this] { meter_->restart_this_thread(); });
    running_ns_ = boottime_ns();
}

void Measurement::end() {
    const std::lock_guard lock(mutex_);
    if (stage_ >= Stage::ended) return;
    stage_ = Stage::ended;
    if (meter_) {
        try_to([this] {
            reading_ = meter_->read();
            longest_busy_ns_ = meter_->longest_busy_ns();
        });
        meter_.reset();
    }
    job_->on_end();
}

// No thread can have spent more time on a kernel than that took. And a long delay may have been
// spent compiling, unless no thread was busy for that long.
bool Measurement::includes_other_work(std::uint64_t delay_ns, std::uint64_t duration_ns) const {
    constexpr std::uint64_t quickest_compilation_ns = 10 * ns_per_ms;
    constexpr std::uint64_t allowance_ns = 2 * ns_per_ms;
    if (workers_run_callbacks_) return false;
    return longest_busy_ns_ > duration_ns + allowance_ns ||
           std::min(delay_ns, longest_busy_ns_) > quickest_compilation_ns;
}

void Measurement::report(std::uint64_t delay_ns, std::uint64_t duration_ns) {
    end();
    const std::lock_guard lock(mutex_);
    if (std::exchange(stage_, Stage::reported) == Stage::reported) return;
    if (!reading_) {
        if (job_->program() != nullptr) job_->fail("they, or commands before them, failed");
    } else if (includes_other_work(delay_ns, duration_ns)) {
        job_->fail(
            "this PoCL does not say in time when a kernel starts and ends, and its workers did "
            "something else as well, such as compiling it. Run the program again, now that PoCL "
            "has the kernels in its cache");
    } else {
        job_->set_reading(std::move(*reading_));
    }
}

}  // namespace warpwave::opencl
