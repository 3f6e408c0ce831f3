#include "services/counting/launch.hpp"

#include "base/thread.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/replay.hpp"

namespace warpwave::counters {
namespace {

std::optional<Turn::Need> need_of(Launch::Holding holding) {
    if (holding == Launch::Holding::never) return std::nullopt;
    return holding == Launch::Holding::always ? Turn::Need::holding : Turn::Need::nothing;
}

// Gives a job its kernel's record.
class Timekeeper final : public runtime::Watch::Rider {
  public:
    Timekeeper(std::shared_ptr<Job> job, bool is_replayed)
        : job_(std::move(job)), is_replayed_(is_replayed) {}

    void on_record(const records::KernelDispatch& kernel) noexcept override {
        if (kernel.work.timing == records::Timing::failed) job_->fail("they ended in an error");
        if (is_replayed_) return job_->set_times(kernel.work.start_ns, kernel.work.end_ns);
        job_->set_record(kernel);
    }

  private:
    std::shared_ptr<Job> job_;
    bool is_replayed_;  // then all passes keep the description that they began with
};

// Owns up to kernels that became known only when they had run.
class Uncounted final : public runtime::Watch::Rider {
  public:
    Uncounted(AgentId agent, std::shared_ptr<Job> job) : job_(std::move(job)) {
        for (const Client::Admitted& admitted : Client::admit(agent)) {
            clients_.push_back(admitted.client);
        }
    }

    void on_record(const records::KernelDispatch& kernel) noexcept override {
        runtime::guarded([&] {
            for (Client* client : clients_) client->on_uncounted(kernel);
            if (clients_.empty()) return;
            runtime::warn(
                "the kernels of CUDA graphs and OpenCL command buffers are not counted; launch "
                "them one by one to count them");
        });
    }

  private:
    std::shared_ptr<Job> job_;  // for its turn
    std::vector<Client*> clients_;
};

}  // namespace

// What lasts only while the kernel is being submitted.
struct Launch::Course {
    const NoCancellation no_cancellation;
    const Submitting submitting;
    const NoReplay no_replay;
    std::optional<Audience> audience;
    std::unique_ptr<ReplayPlan> plan;
    std::unique_ptr<Replay> replay;
};

Launch::Launch(runtime::Submission& submission, Holding holding, Replayer& replayer) {
    if (Client::any_exists()) begin(submission, holding, replayer, std::nullopt);
}

Launch::Launch(runtime::Submission& submission, Holding holding, Replayer& replayer,
               std::vector<Client::Admitted> clients) {
    if (Client::any_exists()) begin(submission, holding, replayer, std::move(clients));
}

void Launch::begin(runtime::Submission& submission, Holding holding, Replayer& replayer,
                   std::optional<std::vector<Client::Admitted>> clients) {
    if (submission.watch() == nullptr) return;
    runtime::guarded([&] {
        runtime::Watch& watch = *submission.watch();
        if (!watch.announced()) return follow_uncounted(watch, Holding::never, AgentId::none);
        course_ = std::make_unique<Course>();
        if (!clients) {
            clients =
                Client::admit(std::get<records::KernelDispatch>(watch.announced()->event).agent);
        }
        Audience& audience = course_->audience.emplace(submission, *clients, need_of(holding));
        course_->plan = audience.plan_replay();
        ReplayPlan* const plan = course_->plan.get();
        const bool wants_replay = plan != nullptr && plan->wants_replay();
        const bool is_batched = replayer.join_or_end_batch(wants_replay && plan->allows_batch());
        if (wants_replay && !is_batched) course_->replay = Replay::begin(audience, *plan, replayer);
        if (is_replayed()) {
            job_ = course_->replay->begin_pass();
        } else {
            is_batched ? plan->begin_pass(0) : course_->plan.reset();
            job_ = audience.job_for(0, course_->plan.get());
            course_->audience.reset();
        }
        watch.take_along(std::make_unique<Timekeeper>(job_, is_replayed()));
    });
}

Launch::Launch(runtime::Submission& submission, Holding holding, AgentId agent) {
    if (!Client::any_exists() || submission.watch() == nullptr) return;
    runtime::guarded([&] { follow_uncounted(*submission.watch(), holding, agent); });
}

Launch::~Launch() = default;

void Launch::follow_uncounted(runtime::Watch& watch, Holding holding, AgentId agent) {
    course_ = std::make_unique<Course>();
    job_ = std::make_shared<Job>(agent, std::vector<Job::Asked>(), need_of(holding), Passes::one,
                                 nullptr);
    watch.take_along(std::make_unique<Uncounted>(agent, job_));
}

bool Launch::is_replayed() const { return course_ != nullptr && course_->replay != nullptr; }

void Launch::finish() {
    if (!is_replayed()) return;
    runtime::guarded([this] { course_->replay->finish(job_); });
    course_->replay.reset();
    course_->plan.reset();
    course_->audience.reset();
}

}  // namespace warpwave::counters
