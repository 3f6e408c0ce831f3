#pragma once

#include "backends/amd/rocr_sampling.hpp"
#include "backends/amd/sampled_runs.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::amd {

// Gives one agent's samples to the tickets of their kernels. For one thread.
class SampleSorter {
  public:
    SampleSorter(sampling::Session& session, SampleLayout layout)
        : session_(session), parser_(layout, session.plan().method) {}

    void add(std::shared_ptr<const SampledRun> run) { runs_.add(std::move(run)); }
    bool has_runs() const { return !runs_.is_empty(); }

    // The batch must hold the last samples of all runs that had finished by `flushed_ns`, whose
    // tickets are let go. Unless `may_defer`, a sample whose kernel is not yet certain is lost.
    void deliver(const RocrSampling::Batch& batch, std::uint64_t flushed_ns, bool may_defer);

    void forget_runs() { runs_ = {}; }

  private:
    struct Sample {
        records::PcSample record;
        std::uint64_t slot;
    };

    void deliver_certain();

    sampling::Session& session_;
    SampleParser parser_;
    SampledRuns runs_;
    std::vector<Sample> waiting_;
};

}  // namespace warpwave::amd
