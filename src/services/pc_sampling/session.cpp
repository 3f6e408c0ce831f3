#include "services/pc_sampling/session.hpp"

#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/client.hpp"
#include "services/pc_sampling/agents.hpp"

namespace warpwave::sampling {
namespace {

using Demand = SampledAgent::Demand;

constinit std::atomic<const std::function<void(AgentId)>*> opener{nullptr};
constinit thread_local bool is_opening = false;

// Other threads wait for the first, or their kernels would go unsampled.
void meet_demand(SampledAgent& agent) {
    const auto* const open = opener.load();
    if (open == nullptr || agent.demand == Demand::settled || is_opening) return;
    if (Demand first = Demand::not_asked;
        agent.demand.compare_exchange_strong(first, Demand::opening)) {
        is_opening = true;
        runtime::guarded([&] { (*open)(agent.id); });
        is_opening = false;
    } else {
        runtime::wait_until([&] { return agent.demand == Demand::settled; });
    }
    agent.demand = Demand::settled;
}

}  // namespace

constinit std::atomic<bool> Session::expected{false};

Ticket::Ticket(Session& session, const runtime::Submission& submission) : session_(session) {
    runtime::Watch& watch = *submission.watch();
    if (const auto& what = watch.announced()) {
        dispatch_ = std::get<records::KernelDispatch>(what->event).dispatch;
    }
    recorded_id_ = watch.id().recorded;
    correlation_.internal = watch.id().origin.correlation;
    if (session.context_ != nullptr) correlation_.external = watch.external_id(*session.context_);
    hold_ = watch.id().hold;
}

void Ticket::deliver(std::span<PcSample> samples) const noexcept {
    for (PcSample& sample : samples) {
        sample.correlation = recorded_id_;
        if (dispatch_ != DispatchId::none) sample.dispatch = dispatch_;
    }
    session_.deliver(samples, correlation_);
}

Session& Session::open(const records::Sampling& plan, Receiver& receiver,
                       runtime::Observer* context) {
    SampledAgent& agent = require_agent(plan.agent);
    if (agent.is_taken.exchange(true)) {
        throw Refusal(Refusal::Cause::busy,
                      runtime::name_of_agent(plan.agent) +
                          " is being sampled already, and only one tool or command can do that");
    }
    try {
        std::unique_ptr<Session> session(new Session(complete_plan(plan), receiver, context));
        session->sampler_ = agent.source.open(*session);
        counters::follow_every_kernel();
        agent.session = session.release();
    } catch (const std::exception&) {
        agent.is_taken = false;
        throw;
    }
    expected = true;
    return *agent.session;
}

void Session::open_on_demand(std::function<void(AgentId)> open) {
    opener = new auto(std::move(open));
    counters::follow_every_kernel();
    expected = true;
}

Session* Session::on(AgentId id) noexcept {
    SampledAgent* const agent = is_expected() ? find_agent(id) : nullptr;
    if (agent == nullptr) return nullptr;
    runtime::guarded([&] { meet_demand(*agent); });
    return agent->session;
}

std::shared_ptr<const Ticket> Session::admit(const runtime::Submission& submission,
                                             AgentId agent) noexcept {
    std::shared_ptr<const Ticket> ticket;
    Session* const session = on(agent);
    if (session != nullptr && session->is_active() && submission.watch() != nullptr) {
        runtime::guarded([&] { ticket = std::make_shared<Ticket>(*session, submission); });
    }
    return ticket;
}

void Session::flush_all() {
    for (const SampledAgent* agent = first_agent(); agent != nullptr; agent = agent->next) {
        if (const Session* const session = agent->session) {
            runtime::guarded([&] { session->sampler_->flush(); });
        }
    }
}

void Session::set_active(bool is_active) noexcept {
    if (is_active_.exchange(is_active) == is_active) return;
    runtime::guarded([this] { sampler_->follow_session(); });
}

void Session::deliver(std::span<PcSample> samples, Correlation correlation) const noexcept {
    if (samples.empty()) return;
    for (PcSample& sample : samples) sample.agent = plan_.agent;
    runtime::guarded([&] { receiver_.on_samples(samples, correlation); });
}

void Session::lose(std::uint64_t sample_count) const noexcept {
    if (sample_count > 0) runtime::guarded([&] { receiver_.on_loss(sample_count); });
}

}  // namespace warpwave::sampling
