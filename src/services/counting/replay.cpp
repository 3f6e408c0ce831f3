#include "services/counting/replay.hpp"

#include "runtime/definitions.hpp"
#include "services/counting/client.hpp"

namespace warpwave::counters {
namespace {

void explain_early_end(const std::string& reason) {
    runtime::warn("the replay of a kernel was cut short, with the program's results intact: " +
                  reason);
}

}  // namespace

void check_host_memory_may_be_left() {
    if (!Client::any_exists(Client::Kind::replay)) {
        throw Error("they are given host memory, which cannot be restored");
    }
    runtime::notify(records::Notice::Level::note,
                    "some replayed kernels are given host memory, which is not restored");
}

void warn_of_wrong_results(const std::exception& error) {
    runtime::warn(std::string("THE PROGRAM'S RESULTS MAY BE WRONG: a replay failed after it had "
                              "begun to restore memory: ") +
                  error.what());
}

std::unique_ptr<Replay> Replay::begin(Audience& audience, ReplayPlan& plan, Replayer& replayer) {
    try {
        if (Submitting::is_nested()) throw Error("they are launched from a tool's callback");
        replayer.prepare();
        std::unique_ptr<Replay> replay(new Replay(audience, plan, replayer));
        Exclusion::run_undisturbed([&] { replayer.save(); });
        return replay;
    } catch (const std::exception& error) {
        runtime::warn(std::string("some kernels are not replayed, and run once: ") + error.what());
        return nullptr;
    }
}

std::shared_ptr<Job> Replay::begin_pass() {
    plan_.begin_pass(pass_);
    return audience_.job_for(pass_, &plan_);
}

void Replay::finish(std::shared_ptr<Job> job) {
    try {
        while (complete(job) && plan_.end_pass(pass_) && restore()) {
            ++pass_;
            job = begin_pass();
            replayer_.run_again(job);
        }
    } catch (const std::exception& error) {
        job->fail("their replay failed");
        warn_of_wrong_results(error);
    }
}

// False if the replay must end here.
bool Replay::complete(const std::shared_ptr<Job>& job) {
    const auto& program = job->program();
    for (auto runs_left = program != nullptr ? program->setup->pass_count : 1;;) {
        const bool is_last = --runs_left == 0;
        const bool has_ended = replayer_.await_run();
        if (!has_ended) {
            explain_early_end(
                "a pass did not finish within the stall limit (--max-stall or WARPWAVE_MAX_STALL)");
        }
        if (is_last && !has_ended) return false;
        if (is_last) break;
        if (!has_ended || !restore()) {
            job->fail("their counters need several passes, and the replay was cut short");
            return false;
        }
        replayer_.run_again(job);
    }
    if (audience_.await_results()) return true;
    explain_early_end("the results of a pass could not be delivered within the stall limit");
    return false;
}

bool Replay::restore() {
    if (Exclusion::run_undisturbed([this] { replayer_.restore(); })) return true;
    explain_early_end("it stood still in a tool's callback, and another thread had to go on");
    return false;
}

}  // namespace warpwave::counters
