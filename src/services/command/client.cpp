// The client that counts for --pmc and --spm.
#include "services/counting/client.hpp"

#include <pthread.h>

#include <algorithm>
#include <map>

#include "runtime/command_service.hpp"
#include "runtime/definitions.hpp"
#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "services/command/passes.hpp"
#include "services/command/results.hpp"
#include "services/command/selection.hpp"

namespace warpwave::counters::command {
namespace {

using records::LossCause;
using runtime::registry;

void lose(std::size_t result_count, LossCause cause) {
    runtime::count_loss(records::EventKind::counted_dispatch, cause, std::int64_t(result_count));
}

class OnePassForEachGroup final : public ReplayPlan {
  public:
    explicit OnePassForEachGroup(std::shared_ptr<LaterPasses> later_passes)
        : later_passes_(std::move(later_passes)) {}

    bool wants_replay() override { return true; }
    bool allows_batch() override { return later_passes_->owed.count() == 0; }
    bool mutes(const runtime::Observer* /*context*/) override { return false; }
    bool end_pass(std::uint64_t /*pass*/) override { return later_passes_->owed.count() > 0; }

    void begin_pass(std::uint64_t pass) override {
        if (pass > 0) return later_passes_->owed.settle(1);
        runtime::notify(
            records::Notice::Level::note,
            "counted kernels were replayed, with device memory restored between the "
            "passes, so caches and page tables may be warmer or colder than in a plain run");
    }

  private:
    std::shared_ptr<LaterPasses> later_passes_;
};

class CommandClient final : public Client, public runtime::CommandService {
  public:
    explicit CommandClient(const records::CounterRequest& request)
        : Client(Kind::command, nullptr), request_(request), selection_(request.filter) {}

    void on_kernel(const records::Kernel& kernel) override { selection_.add(kernel); }
    void resume() override { start(); }
    void pause() override { stop(); }

    std::unique_ptr<ReplayPlan> plan_replay(Dispatch& dispatch) override {
        dispatch.note = select(dispatch.kernel());
        if (dispatch.note == 0) return nullptr;
        const AgentPasses& passes = passes_on(dispatch.kernel().agent);
        if (passes.configs.empty()) lose(1, LossCause::not_counted);
        if (!passes.needs_replay) return nullptr;
        const auto later_passes = std::make_shared<LaterPasses>(passes.configs.size() - 1);
        const std::lock_guard lock(registry().mutex);
        planned_[dispatch.kernel().dispatch] = later_passes;
        return std::make_unique<OnePassForEachGroup>(later_passes);
    }

    // A tool may replay the kernel more often than we have groups.
    std::vector<Request> choose(const Dispatch& dispatch) override {
        std::vector<Request> requests;
        if (dispatch.note == 0) return requests;
        const AgentPasses& passes = passes_on(dispatch.kernel().agent);
        if (dispatch.pass >= pass_count(passes.configs.size())) return requests;
        const std::size_t index = takes_turns()
                                      ? next_turn(dispatch.kernel().agent) % passes.configs.size()
                                      : dispatch.pass;
        requests.push_back({.config = passes.configs[index],
                            .interval_ns = passes.interval_ns,
                            .receiver = new_recording_receiver(take_planned(dispatch)),
                            .use = passes.is_sampled ? Use::device : Use::dispatch});
        return requests;
    }

    void on_uncounted(const records::KernelDispatch& kernel) override {
        if (select(kernel) != 0) lose(pass_count(request_.groups.size()), LossCause::in_graph);
    }

    void restart_in_child() {
        selection_.restart_iterations();
        counted_launches_.clear();
    }

  private:
    bool takes_turns() const { return request_.launches_per_group != 0; }

    std::size_t pass_count(std::size_t group_count) const {
        return takes_turns() ? std::min<std::size_t>(group_count, 1) : group_count;
    }

    std::uint64_t next_turn(AgentId agent) {
        const std::lock_guard lock(registry().mutex);
        return counted_launches_[agent]++ / request_.launches_per_group;
    }

    // Null except in the first pass of a replay.
    std::shared_ptr<LaterPasses> take_planned(const Dispatch& dispatch) {
        const std::lock_guard lock(registry().mutex);
        auto entry = planned_.extract(dispatch.kernel().dispatch);
        return entry ? std::move(entry.mapped()) : nullptr;
    }

    bool wants(AgentId agent) const {
        return std::ranges::any_of(request_.groups, [&](const records::CounterGroup& group) {
            return std::ranges::any_of(group, [&](auto& choice) { return choice.covers(agent); });
        });
    }

    // The launch's iteration, or 0 if it is not to be counted.
    std::uint64_t select(const records::KernelDispatch& kernel) {
        if (!wants(kernel.agent)) return 0;
        std::unique_lock lock(registry().mutex);
        const Selection::Verdict verdict = selection_.next_launch(kernel.kernel, kernel.agent);
        lock.unlock();
        tally(verdict);
        return verdict.is_selected ? verdict.iteration : 0;
    }

    // Threads that come at once each make a plan, and the first stays.
    const AgentPasses& passes_on(AgentId agent) {
        std::unique_lock lock(registry().mutex);
        if (const auto known = passes_.find(agent); known != passes_.end()) return known->second;
        lock.unlock();
        AgentPasses planned = plan_passes(runtime::defined_agents().at(node_of(agent)), request_,
                                          runtime::settings().counting);
        lock.lock();
        const auto [place, is_new] = passes_.try_emplace(agent, std::move(planned));
        if (is_new) announce(place->second, agent);
        return place->second;
    }

    static void announce(const AgentPasses& passes, AgentId agent) {
        for (const auto& [level, text] : passes.problems) runtime::notify(level, text);
        for (const auto& config : passes.configs) {
            for (const Counter* counter : config->counters()) {
                runtime::define_counter(describe(*counter, agent));
            }
        }
    }

    const records::CounterRequest request_;

    // Guarded by the registry's mutex, which is safe across a fork.
    Selection selection_;
    std::map<AgentId, AgentPasses> passes_;
    std::map<AgentId, std::uint64_t> counted_launches_;           // if groups take turns
    std::map<DispatchId, std::shared_ptr<LaterPasses>> planned_;  // from plan_replay() to choose()
};

CommandClient* client = nullptr;

}  // namespace
}  // namespace warpwave::counters::command

namespace warpwave::runtime {

CommandService& create_command_counting(const records::CounterRequest& request) {
    using counters::command::client;
    if (request.extra) {
        counters::load_definitions({request.extra->path, request.extra->yaml},
                                   counters::Loading::append);
    }
    if (settings().counting == records::Counting::replays) counters::Client::expect_replays();
    client = new counters::command::CommandClient(request);
    pthread_atfork(nullptr, nullptr, [] { client->restart_in_child(); });
    return *client;
}

}  // namespace warpwave::runtime
