#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/submission.hpp"
#include "services/counting/job.hpp"

namespace warpwave::counters {

// The clients that were active when a kernel was submitted. They are asked for each of its passes,
// even if they are stopped in between.
class Audience {
  public:
    // The submission has announced its kernel.
    Audience(const runtime::Submission& submission, const std::vector<Client::Admitted>& clients,
             std::optional<Turn::Need> need);

    // That of the first client that has one.
    std::unique_ptr<ReplayPlan> plan_replay();

    // `plan` is null unless the kernel is replayed.
    std::shared_ptr<Job> job_for(std::uint64_t pass, ReplayPlan* plan);

    // Waits, within the stall limit, until the results of the last job are delivered.
    bool await_results() const { return wait_for_results(leases_); }

  private:
    struct Member {
        Client* client;
        Dispatch dispatch;
    };

    AgentId agent_{};
    std::optional<Turn::Need> need_;
    runtime::Hold hold_;
    std::vector<Member> members_;
    std::vector<std::weak_ptr<const void>> leases_;
};

}  // namespace warpwave::counters
