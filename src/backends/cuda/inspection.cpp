// What an NVIDIA GPU offers for looking into kernels. Nothing here needs or creates a context.
#include <atomic>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/pc_sampler.hpp"
#include "services/counting/probe.hpp"

namespace warpwave::cuda {
namespace {

using counters::Probe;
using counters::Refusal;

// CUPTI decodes about 25 million samples a second, and loses all that follow once it has fallen too
// far behind. At the shortest of these intervals, 132 multiprocessors make 16 million.
constexpr sampling::Configuration by_cycles{.method = records::SamplingMethod::stochastic,
                                            .unit = records::SamplingUnit::cycles,
                                            .min_interval = 1 << 14,
                                            .usual_interval = 1 << 18,
                                            .max_interval = 1U << 31,
                                            .needs_power_of_two = true};

class Inspector final : public sampling::Source, public counters::Prober {
  public:
    explicit Inspector(int device) : device_(device) {}

    std::vector<sampling::Configuration> configurations() override {
        require(Facility::pc_sampling, can_sample_);
        return {by_cycles};
    }

    std::unique_ptr<sampling::Sampler> open(sampling::Session& session) override {
        return std::make_unique<PcSampler>(session);
    }

    bool offers(Probe probe) const override { return probe == Probe::instruction_counts; }
    void prepare(Probe /*probe*/) override { require(Facility::sass_metrics, can_count_); }

  private:
    void require(Facility facility, std::atomic<bool>& is_checked) const {
        if (is_checked) return;
        check_facility(device_, facility);
        try {
            require_idle_waits();
        } catch (const Error& error) {
            throw Refusal(Refusal::Cause::no_counters,
                          std::string("cannot look into kernels: ") + error.what());
        }
        is_checked = true;
    }

    const int device_;
    std::atomic<bool> can_sample_{false};
    std::atomic<bool> can_count_{false};
};

}  // namespace

void add_inspector(AgentId agent, int device) {
    auto& inspector = *new Inspector(device);
    sampling::add_source(agent, inspector);
    counters::add_prober(agent, inspector);
}

}  // namespace warpwave::cuda
