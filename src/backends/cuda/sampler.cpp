#include "backends/cuda/sampler.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <utility>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/counting_device.hpp"
#include "base/clock.hpp"
#include "base/thread.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/counting/client.hpp"

namespace warpwave::cuda {
namespace {

using counters::Program;
using counters::Reading;
using counters::Refusal;
using counters::Sample;
using Cause = Refusal::Cause;

// A meter's read waits for one of these, and PmSession must be able to decode twice in it.
constexpr std::uint64_t meter_interval_ns = 5 * ns_per_ms;
constexpr std::uint64_t idle_session_ns = 1000 * ns_per_ms;
constexpr std::size_t max_waiting_samples = 1 << 16;

void warn_of_added_instructions(const Program& program) {
    const auto counts_instructions = [](const counters::Event& event) {
        return event.name.find("inst_") != std::string::npos;
    };
    if (!kernels_are_instrumented() || std::ranges::none_of(program.events, counts_instructions))
        return;
    runtime::warn(
        "the device's instruction counts include about 8 for each warp that tracing adds to CUDA "
        "kernels; for exact counts, do not trace kernels");
}

}  // namespace

class Sampler::Meter final : public counters::Meter {
  public:
    Meter(Sampler& sampler, std::shared_ptr<const Program> program)
        : sampler_(sampler), program_(std::move(program)) {
        sampler_.open({program_, meter_interval_ns, Reading(program_->events.size())});
    }
    ~Meter() override { sampler_.close(); }

    Reading read() override {
        warn_of_added_instructions(*program_);
        return sampler_.read_totals();
    }

  private:
    Sampler& sampler_;
    std::shared_ptr<const Program> program_;
};

class Sampler::Stream final : public counters::Stream {
  public:
    Stream(Sampler& sampler, std::shared_ptr<const Program> program, std::uint64_t interval_ns)
        : sampler_(sampler), program_(std::move(program)) {
        sampler_.open({program_, interval_ns});
    }
    ~Stream() override { sampler_.close(); }

    std::vector<Sample> take() override { return sampler_.take_samples(false); }

    std::vector<Sample> finish() override {
        // Kernels that are streamed one by one are traced in a way that adds nothing.
        if (!counters::Client::any_exists()) warn_of_added_instructions(*program_);
        return sampler_.take_samples(true);
    }

  private:
    Sampler& sampler_;
    std::shared_ptr<const Program> program_;
};

Sampler::Sampler(AgentId agent, int device) : agent_(agent), device_(device), owner_(getpid()) {}

std::unique_ptr<counters::Meter> Sampler::open_meter(std::shared_ptr<const Program> program) {
    return std::make_unique<Meter>(*this, std::move(program));
}

std::unique_ptr<counters::Stream> Sampler::open_stream(std::shared_ptr<const Program> program,
                                                       std::uint64_t interval_ns) {
    return std::make_unique<Stream>(*this, std::move(program), interval_ns);
}

std::unique_lock<std::mutex> Sampler::lock_in_owner() {
    if (getpid() == owner_) return std::unique_lock(mutex_);
    throw Refusal(Cause::failed, "a process that was forked after CUDA started cannot count");
}

// A failure ends the session, and waits for the meter or stream to ask.
void Sampler::attempt(const auto& work) noexcept {
    try {
        work();
    } catch (const std::exception&) {
        if (run_) run_->failure = std::current_exception();
        release();
    }
}

void Sampler::open(Run run) {
    const NoCancellation no_cancellation;
    // Not under the lock, because tools are told of it.
    std::call_once(has_thread_, [this] {
        runtime::start_thread("warpwave-sample", [this] { drain_until_exit(); });
    });
    const auto lock = lock_in_owner();
    if (has_exited_) throw Refusal(Cause::failed, "counting cannot start as the program exits");
    if (run_) {
        throw Refusal(Cause::busy,
                      "the GPU is already being sampled, for device counting or SPM; stop that "
                      "first, or use separate runs");
    }
    run_ = std::move(run);
    attempt([this] {
        start();
        // CUPTI cannot be used after its own handlers, which it has all registered by now.
        std::call_once(has_exit_handler_, [this] {
            decode();
            on_exit(
                [](int /*status*/, void* self) { static_cast<Sampler*>(self)->leave_at_exit(); },
                this);
        });
    });
    if (run_->failure) std::rethrow_exception(std::exchange(run_, std::nullopt)->failure);
    has_session_.notify_one();
}

Reading Sampler::read_totals() {
    const NoCancellation no_cancellation;
    sleep_ns(PmSession::delay_ns(meter_interval_ns));
    const auto lock = lock_in_owner();
    attempt([this] {
        while (is_sampling_ && !decode()) {
        }
    });
    if (run_->failure) std::rethrow_exception(run_->failure);
    if (run_->has_lost) {
        throw Refusal(Cause::failed,
                      "the device's totals are incomplete, because this process was stopped or "
                      "starved while samples piled up; start counting again");
    }
    return *run_->totals;
}

std::vector<Sample> Sampler::take_samples(bool is_last) {
    const NoCancellation no_cancellation;
    const auto lock = lock_in_owner();
    if (is_last && is_sampling_) attempt([this] { stop(); });
    if (run_->failure) std::rethrow_exception(run_->failure);
    return std::exchange(run_->samples, {});
}

void Sampler::close() noexcept {
    if (getpid() != owner_) return;
    const NoCancellation no_cancellation;
    const std::lock_guard lock(mutex_);
    if (is_sampling_) attempt([this] { stop(); });
    run_.reset();
    idle_since_ns_ = boottime_ns();
}

void Sampler::start() {
    if (!claim_) claim_.emplace(agent_, Facility::pm_sampling, [this] { give_way(); });
    if (session_ == nullptr || !session_->serves(*run_->program, run_->interval_ns)) {
        session_.reset();
        session_ = std::make_unique<PmSession>(device_, run_->program, run_->interval_ns);
    }
    session_->start();
    is_sampling_ = true;
}

void Sampler::stop() {
    std::vector<Sample> samples;
    const bool is_whole = session_->stop(samples);
    keep(std::move(samples));
    if (!is_whole) {
        // Only a further sample can tell of the loss.
        run_->has_gap = run_->has_lost = true;
        session_.reset();
        start();
        session_->stop(samples = {});
        keep(std::move(samples));
        if (run_->has_gap) throw Refusal(Cause::failed, "the device gives no more samples");
    }
    is_sampling_ = false;
}

// False if there is more to decode.
bool Sampler::decode() {
    std::vector<Sample> samples;
    const PmSession::Progress progress = session_->decode(samples);
    if (is_sampling_) keep(std::move(samples));
    if (progress != PmSession::Progress::overflowed) {
        return progress == PmSession::Progress::caught_up;
    }
    if (is_sampling_) {
        run_->has_gap = run_->has_lost = true;
        session_.reset();
        start();
    } else {
        release();
    }
    return true;
}

void Sampler::keep(std::vector<Sample> samples) {
    Run& run = *run_;
    for (Sample& sample : samples) {
        sample.follows_loss |= std::exchange(run.has_gap, false);
        run.has_lost |= sample.follows_loss;
        if (run.totals) {
            std::ranges::transform(*run.totals, sample.reading, run.totals->begin(), std::plus{});
        } else {
            run.samples.push_back(std::move(sample));
        }
    }
    if (run.samples.size() <= max_waiting_samples) return;
    run.samples.erase(run.samples.begin(), run.samples.end() - max_waiting_samples / 2);
    run.samples.front().follows_loss = true;
}

void Sampler::release() {
    is_sampling_ = false;
    session_.reset();
    claim_.reset();
}

// A device that is not being sampled still spills into the buffer.
void Sampler::drain_until_exit() {
    std::unique_lock lock(mutex_);
    while (true) {
        has_session_.wait(lock, [this] { return session_ != nullptr; });
        has_session_.wait_for(lock, std::chrono::nanoseconds(session_->patience_ns()));
        if (has_exited_) return;
        if (!run_ && boottime_ns() - idle_since_ns_ > idle_session_ns) release();
        if (session_ != nullptr) attempt([this] { decode(); });
    }
}

void Sampler::give_way() {
    const auto lock = lock_in_owner();
    if (!run_ && !has_exited_) release();
}

// What is open keeps its results for a tool that finalizes later.
void Sampler::leave_at_exit() {
    if (getpid() != owner_) return;
    const NoCancellation no_cancellation;
    runtime::guarded([] {
        CountingDevice::await_all(false);
        await_activity(false);
    });
    const std::lock_guard lock(mutex_);
    if (is_sampling_) attempt([this] { stop(); });
    has_exited_ = true;
}

}  // namespace warpwave::cuda
