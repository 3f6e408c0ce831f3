#include "services/counting/audience.hpp"

#include "runtime/definitions.hpp"

namespace warpwave::counters {

Audience::Audience(const runtime::Submission& submission,
                   const std::vector<Client::Admitted>& clients, std::optional<Turn::Need> need)
    : need_(need), hold_(submission.watch()->id().hold) {
    runtime::Watch& watch = *submission.watch();
    runtime::Description what = *watch.announced();
    auto& kernel = std::get<records::KernelDispatch>(what.event);
    kernel.work.correlation = watch.id().recorded;
    kernel.work.thread = watch.id().origin.thread;
    kernel.work.queue = what.queue;
    kernel.label = submission.label();
    agent_ = kernel.agent;
    for (const auto& [client, lease] : clients) {
        Dispatch dispatch{.origin = watch.id().origin, .what = what, .lease = lease};
        if (client->context() != nullptr) {
            dispatch.external_id = watch.external_id(*client->context());
        }
        if (client->serializes_all(agent_) && need_) need_ = Turn::Need::solitude;
        members_.push_back({client, std::move(dispatch)});
    }
}

std::unique_ptr<ReplayPlan> Audience::plan_replay() {
    std::unique_ptr<ReplayPlan> chosen;
    for (auto& [client, dispatch] : members_) {
        auto plan = client->plan_replay(dispatch);
        if (plan == nullptr) continue;
        if (chosen != nullptr && chosen->wants_replay()) {
            if (!plan->wants_replay()) continue;
            runtime::warn("a tool's replay of kernels gives way to that of --replay-mode kernel");
        } else {
            chosen = std::move(plan);
        }
    }
    return chosen;
}

std::shared_ptr<Job> Audience::job_for(std::uint64_t pass, ReplayPlan* plan) {
    std::vector<Job::Asked> asked;
    leases_.clear();
    for (const Member& member : members_) {
        if (plan != nullptr && plan->mutes(member.client->context())) continue;
        Dispatch dispatch = member.dispatch;
        dispatch.pass = pass;
        dispatch.lease = std::make_shared<Lease>(member.dispatch.lease);  // this pass's own
        leases_.emplace_back(dispatch.lease);
        for (Request& request : member.client->choose(dispatch)) {
            asked.push_back({dispatch, std::move(request)});
        }
    }
    return std::make_shared<Job>(agent_, std::move(asked), need_,
                                 plan != nullptr ? Passes::any : Passes::one, hold_);
}

}  // namespace warpwave::counters
