#include "backends/amd/meter.hpp"

#include <mutex>
#include <set>
#include <tuple>
#include <utility>

#include "backends/amd/agents.hpp"
#include "backends/amd/completions.hpp"
#include "backends/amd/counter_packets.hpp"
#include "backends/amd/own_queue.hpp"
#include "backends/amd/profiler_lock.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

using counters::Program;
using counters::Refusal;
using Cause = Refusal::Cause;

class Meter;

struct Meters {
    std::mutex mutex;  // also guards each meter
    HsaStage stage = HsaStage::down;
    std::set<Meter*> open;
};

Meters& meters() { return immortal<Meters>(); }

[[noreturn]] void refuse_until_started() {
    throw Refusal(Cause::runtime_not_started,
                  "an AMD GPU can be counted once the program has started HIP or HSA");
}

// The counters, from a start packet to a stop packet.
class Counting {
  public:
    Counting(hsa_agent_t agent, std::shared_ptr<const Program> program)
        : packets_(agent, std::move(program)), queue_(agent) {
        queue_.run(packets_.commands().start);
    }
    Counting(const Counting&) = delete;
    Counting& operator=(const Counting&) = delete;
    ~Counting() {
        runtime::guarded([this] { queue_.run(packets_.commands().stop); });
    }

    counters::Reading read() {
        queue_.run(packets_.commands().read);
        return packets_.reading();
    }

  private:
    CounterPackets packets_;  // outlives the queue
    OwnQueue queue_;
};

class Meter final : public counters::Meter {
  public:
    Meter(std::shared_ptr<const Program> program, std::uint32_t gpu_id);
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;
    ~Meter() override;

    counters::Reading read() override;

    // These two need the lock of all meters.
    void start();
    void end(const Refusal& reason);

  private:
    struct Hardware {
        Hardware(AgentId agent, std::uint32_t gpu_id)
            : claim(agent, counters::Use::device), lock(gpu_id) {}

        CounterClaim claim;
        ProfilerLock lock;
        std::optional<Counting> counting;
    };

    std::shared_ptr<const Program> program_;
    std::unique_ptr<Hardware> hardware_;
    Refusal why_ended_{Cause::failed, "a GPU cannot be counted in a forked child"};
};

// A second hsa_init returns only when the first has.
void await_start_of_hsa() {
    if (meters().stage != HsaStage::attached) return;
    check(HSA_CORE(hsa_init)(), "start");
    HSA_CORE(hsa_shut_down)();
    meters().stage = HsaStage::running;
    for (Meter* meter : std::set(meters().open)) meter->start();
}

Meter::Meter(std::shared_ptr<const Program> program, std::uint32_t gpu_id)
    : program_(std::move(program)) {
    const std::lock_guard lock(meters().mutex);
    if (meters().stage == HsaStage::down) refuse_until_started();
    await_start_of_hsa();
    hardware_ = std::make_unique<Hardware>(program_->agent, gpu_id);
    if (meters().stage == HsaStage::running) start();
    if (hardware_ == nullptr) throw why_ended_;
    meters().open.insert(this);
}

Meter::~Meter() {
    const std::lock_guard lock(meters().mutex);
    const bool is_parents = meters().open.erase(this) == 0;
    if (is_parents) std::ignore = hardware_.release();
    hardware_.reset();
}

counters::Reading Meter::read() {
    const std::lock_guard lock(meters().mutex);
    await_start_of_hsa();
    if (!meters().open.contains(this)) throw why_ended_;
    if (!hardware_->counting) refuse_until_started();
    try {
        return hardware_->counting->read();
    } catch (const Error& error) {
        throw Refusal(Cause::failed, error.what());
    }
}

void Meter::start() {
    try {
        const std::optional<hsa_agent_t> agent = hsa_agent_of(program_->agent);
        if (agent) return void(hardware_->counting.emplace(*agent, program_));
        end({Cause::no_counters,
             "this GPU is hidden from the program; add it to ROCR_VISIBLE_DEVICES"});
    } catch (const Error& error) {
        end({Cause::failed, error.what()});
    }
}

void Meter::end(const Refusal& reason) {
    meters().open.erase(this);
    hardware_.reset();
    why_ended_ = reason;
}

}  // namespace

std::unique_ptr<counters::Meter> open_meter(std::shared_ptr<const Program> program,
                                            std::uint32_t gpu_id) {
    collect_finished_work();  // counted kernels keep their claim until then
    return std::make_unique<Meter>(std::move(program), gpu_id);
}

void tell_meters(HsaStage stage) {
    const std::lock_guard lock(meters().mutex);
    if (stage != HsaStage::down && stage <= meters().stage) return;
    meters().stage = stage;
    for (Meter* meter : std::set(meters().open)) {
        if (stage == HsaStage::running) meter->start();
        if (stage != HsaStage::down) continue;
        meter->end({Cause::runtime_not_started,
                    "HSA has shut down, and with it the counting; start that again"});
    }
}

void forget_meters_in_child() { std::construct_at(&meters()); }

}  // namespace warpwave::amd
