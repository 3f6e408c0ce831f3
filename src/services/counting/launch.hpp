#pragma once

#include <memory>

#include "runtime/submission.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::counters {

// Where a back end meets the counting services: it makes one for each kernel, on the submitting
// thread, after the Submission and before the runtime gets the kernel. It runs tools' code, and
// throws nothing.
class Launch {
  public:
    enum class Holding : std::uint8_t {
        if_needed,
        always,  // the kernel may be waiting for something that the program has yet to do
        never,   // the device keeps counted kernels apart by itself
    };

    // Does nothing, at the cost of one load, unless a client exists. The replayer is used only if a
    // client asks for it, and must outlive this.
    Launch(runtime::Submission& submission, Holding holding, Replayer& replayer);

    // Likewise, for a kernel whose clients were admitted before now.
    Launch(runtime::Submission& submission, Holding holding, Replayer& replayer,
           std::vector<Client::Admitted> clients);

    // For kernels that cannot be counted, such as those of a graph. They only need their turn.
    Launch(runtime::Submission& submission, Holding holding, AgentId agent);

    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch();

    // That of the program's own launch, or null.
    const std::shared_ptr<Job>& job() const { return job_; }

    bool is_replayed() const;

    // Runs the further passes, if there are any. Call it when the runtime has taken the kernel; if
    // it refuses, cancel the job.
    void finish();

  private:
    struct Course;

    void begin(runtime::Submission& submission, Holding holding, Replayer& replayer,
               std::optional<std::vector<Client::Admitted>> clients);
    void follow_uncounted(runtime::Watch& watch, Holding holding, AgentId agent);

    std::unique_ptr<Course> course_;
    std::shared_ptr<Job> job_;
};

}  // namespace warpwave::counters
