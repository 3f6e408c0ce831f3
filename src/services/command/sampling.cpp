// Samples program counters for --pc-sampling.
#include <map>

#include "runtime/command_service.hpp"
#include "runtime/definitions.hpp"
#include "runtime/quiet_observer.hpp"
#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"
#include "services/pc_sampling/agents.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::sampling {
namespace {

using runtime::registry;

class RecordingReceiver final : public Receiver {
  public:
    void on_samples(std::span<const PcSample> samples, Correlation /*correlation*/) override {
        for (const PcSample& sample : samples) runtime::record(sample);
    }

    void on_loss(std::uint64_t sample_count) override {
        runtime::count_loss(PcSample::kind, records::LossCause::dropped_by_runtime,
                            std::int64_t(sample_count));
    }
};

std::string why_no_back_end_asked(AgentId agent) {
    try {
        require_agent(agent);
    } catch (const Refusal& refusal) {
        return refusal.what();
    }
    return runtime::name_of_agent(agent) +
           " can be sampled only through CUDA or HIP, which did not launch them";
}

// It observes kernels to tell of those that ran on an agent without a session.
class CommandSampling final : public runtime::CommandService, private runtime::QuietObserver {
  public:
    explicit CommandSampling(const records::Sampling& wish) : wish_(wish) {
        context_.subscribe(runtime::Topic::kernels);
        Session::open_on_demand([this](AgentId agent) { open(agent); });
    }

    void resume() override {
        context_.start();
        let_sessions_follow();
    }

    void pause() override {
        context_.stop();
        let_sessions_follow();
    }

  private:
    void open(AgentId agent) {
        records::Sampling wish = wish_;
        wish.agent = agent;
        refuse(agent, "setting it up took longer than --max-stall, and they did not wait");
        try {
            Session& session = Session::open(wish, receiver_, nullptr);
            const std::lock_guard lock(registry().mutex);
            sessions_[agent] = &session;
            registry().samplings.push_back(session.plan());
            runtime::record(session.plan());
        } catch (const Error& error) {
            refuse(agent, error.what());
        }
        let_sessions_follow();
    }

    // It holds for as long as the agent has no session.
    void refuse(AgentId agent, std::string reason) {
        const std::lock_guard lock(registry().mutex);
        refusals_[agent] = std::move(reason);
    }

    // Another thread may pause or resume meanwhile, so whoever is last looks again.
    void let_sessions_follow() {
        bool is_active = false;
        do {
            is_active = context_.is_active();
            for (const auto& [agent, session] : sessions()) {
                is_active ? session->start() : session->stop();
            }
        } while (is_active != context_.is_active());
    }

    std::map<AgentId, Session*> sessions() const {
        const std::lock_guard lock(registry().mutex);
        return sessions_;
    }

    void on_complete(const runtime::ObservedWork& work,
                     const runtime::Note& /*note*/) noexcept override {
        const auto* const kernel = std::get_if<records::KernelDispatch>(&work.what.event);
        if (kernel == nullptr || work.course == runtime::ObservedWork::Course::abandoned) return;
        runtime::guarded([&] { note_kernel_on(kernel->agent); });
    }

    void note_kernel_on(AgentId agent) {
        runtime::tally(records::Tally::launched);
        const std::lock_guard lock(registry().mutex);
        if (sessions_.contains(agent)) return runtime::tally(records::Tally::included);
        const auto refusal = refusals_.find(agent);
        runtime::warn("some kernels are not sampled: " + (refusal != refusals_.end()
                                                              ? refusal->second
                                                              : why_no_back_end_asked(agent)));
    }

    const records::Sampling wish_;
    RecordingReceiver receiver_;
    runtime::Context context_{*this};

    // Guarded by the registry's mutex, which is safe across a fork.
    std::map<AgentId, Session*> sessions_;
    std::map<AgentId, std::string> refusals_;
};

}  // namespace
}  // namespace warpwave::sampling

namespace warpwave::runtime {

CommandService& create_command_sampling(const records::Sampling& wish) {
    return *new sampling::CommandSampling(wish);
}

}  // namespace warpwave::runtime
