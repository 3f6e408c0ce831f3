// The client that asks for probes, for --att and --instruction-counts.
#include <pthread.h>

#include <map>

#include "runtime/command_service.hpp"
#include "runtime/definitions.hpp"
#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
#include "services/command/probe_results.hpp"
#include "services/command/selection.hpp"

namespace warpwave::counters::command {
namespace {

using records::LossCause;
using runtime::registry;

void lose_result(LossCause cause) { runtime::count_loss(records::ProbedDispatch::kind, cause, 1); }

class ProbingClient final : public Client, public runtime::CommandService {
  public:
    explicit ProbingClient(const records::ProbeRequest& request)
        : Client(Kind::command_probes, nullptr), request_(request), selection_(request.filter) {}

    void on_kernel(const records::Kernel& kernel) override { selection_.add(kernel); }
    void resume() override { start(); }
    void pause() override { stop(); }

    bool serializes_all(AgentId agent) const override {
        return traces_on(agent) && request_.trace->serializes_all;
    }

    // Of a replay, only the program's own launch is probed.
    std::vector<Request> choose(const Dispatch& dispatch) override {
        if (dispatch.pass > 0) return {};
        const AgentId agent = dispatch.kernel().agent;
        const Choice choice = select(dispatch.kernel());
        if (!choice.traces && !choice.counts) return {};
        const bool traces = choice.traces && is_ready(agent, Probe::thread_trace);
        // With counts, the hot lines are exact even if the trace is cut off.
        const bool counts =
            (choice.counts || (traces && offers_probe(agent, Probe::instruction_counts))) &&
            is_ready(agent, Probe::instruction_counts);
        if (!traces && !counts) lose_result(LossCause::not_counted);
        return recorded_probes(traces ? request_.trace->buffer_bytes : 0, counts);
    }

    void on_uncounted(const records::KernelDispatch& kernel) override {
        const Choice choice = select(kernel);
        if (choice.traces || choice.counts) lose_result(LossCause::in_graph);
    }

    void restart_in_child() {
        selection_.restart_iterations();
        traces_to_come_.clear();
        is_ready_.clear();
    }

  private:
    struct Choice {
        bool traces = false;
        bool counts = false;
    };

    bool traces_on(AgentId agent) const { return request_.trace && request_.trace->covers(agent); }

    Choice select(const records::KernelDispatch& kernel) {
        if (!request_.counts_instructions && !traces_on(kernel.agent)) return {};
        const std::lock_guard lock(registry().mutex);
        const Selection::Verdict verdict = selection_.next_launch(kernel.kernel, kernel.agent);
        tally(verdict);
        Choice choice{.counts = request_.counts_instructions && verdict.is_selected};
        if (!traces_on(kernel.agent)) return choice;
        std::uint64_t& to_come = traces_to_come_[kernel.agent];
        if (request_.filter.iterations.empty() ? verdict.iteration == 1 : verdict.is_selected) {
            to_come = request_.trace->kernels_in_a_row;
        }
        choice.traces = to_come > 0;
        if (choice.traces) --to_come;
        return choice;
    }

    // Threads that come at once each prepare it, with no lock held.
    bool is_ready(AgentId agent, Probe probe) {
        std::unique_lock lock(registry().mutex);
        if (const auto known = is_ready_.find({agent, probe}); known != is_ready_.end()) {
            return known->second;
        }
        lock.unlock();
        const bool is_prepared = prepare(agent, probe);
        lock.lock();
        return is_ready_.try_emplace({agent, probe}, is_prepared).first->second;
    }

    static bool prepare(AgentId agent, Probe probe) {
        try {
            prepare_probe(agent, probe);
            return true;
        } catch (const Error& error) {
            runtime::warn(std::string("some kernels are not ") +
                          (probe == Probe::thread_trace ? "traced: " : "counted: ") + error.what());
            return false;
        }
    }

    const records::ProbeRequest request_;

    // Guarded by the registry's mutex, which is safe across a fork.
    Selection selection_;
    std::map<AgentId, std::uint64_t> traces_to_come_;
    std::map<std::pair<AgentId, Probe>, bool> is_ready_;
};

ProbingClient* client = nullptr;

}  // namespace
}  // namespace warpwave::counters::command

namespace warpwave::runtime {

CommandService& create_command_probing(const records::ProbeRequest& request) {
    using counters::command::client;
    client = new counters::command::ProbingClient(request);
    pthread_atfork(nullptr, nullptr, [] { client->restart_in_child(); });
    return *client;
}

}  // namespace warpwave::runtime
