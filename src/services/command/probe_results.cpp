#include "services/command/probe_results.hpp"

#include "runtime/definitions.hpp"
#include "runtime/recorder.hpp"
#include "runtime/stored_code.hpp"
#include "services/command/results.hpp"

namespace warpwave::counters::command {
namespace {

// A job delivers to its receivers one after the other, so this needs no lock.
class Result {
  public:
    Result(std::size_t trace_bytes, std::size_t part_count)
        : trace_bytes_(trace_bytes), missing_parts_(part_count) {}

    void add(const Dispatch& dispatch, Findings part) {
        if (!part.trace.empty()) findings_.trace = std::move(part.trace);
        if (!part.counts.empty()) findings_.counts = std::move(part.counts);
        if (--missing_parts_ == 0) record(dispatch);
    }

    void fail() { owed_.lose_the_rest(records::LossCause::not_counted); }

  private:
    void record(const Dispatch& dispatch) {
        const auto& [trace, counts] = findings_;
        const bool is_cut_off = trace_bytes_ > 0 && trace.size() >= trace_bytes_;
        if (is_cut_off) {
            runtime::warn("some thread traces are cut off at " + std::to_string(trace_bytes_) +
                          " bytes: raise --att-buffer-size, or launch fewer work-items");
        }
        const records::KernelDispatch launch = launch_of(dispatch);
        runtime::store_attachment(records::Attachment::Kind::thread_trace, number(launch.dispatch),
                                  {}, trace);
        runtime::record(records::ProbedDispatch{
            launch, trace.size(), static_cast<std::uint32_t>(counts.size()), is_cut_off ? 1U : 0U});
        for (const records::InstructionCount& count : counts) runtime::record(count);
        owed_.settle(1);
    }

    const std::size_t trace_bytes_;
    std::size_t missing_parts_;
    Findings findings_;
    Owed owed_{records::ProbedDispatch::kind, 1};
};

class PartReceiver final : public Receiver {
  public:
    explicit PartReceiver(std::shared_ptr<Result> result) : result_(std::move(result)) {}

    void on_findings(const Dispatch& dispatch, Findings findings) override {
        result_->add(dispatch, std::move(findings));
    }

    void on_failure(const Dispatch& /*dispatch*/) override { result_->fail(); }

  private:
    std::shared_ptr<Result> result_;
};

}  // namespace

std::vector<Request> recorded_probes(std::size_t trace_bytes, bool counts_instructions) {
    std::vector<Request> requests;
    if (trace_bytes > 0) {
        requests.push_back({.probe = Probe::thread_trace, .trace_bytes = trace_bytes});
    }
    if (counts_instructions) requests.push_back({.probe = Probe::instruction_counts});
    if (requests.empty()) return requests;
    const auto result = std::make_shared<Result>(trace_bytes, requests.size());
    for (Request& request : requests) request.receiver = std::make_unique<PartReceiver>(result);
    return requests;
}

}  // namespace warpwave::counters::command
