#include "services/counting/turn.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>

namespace warpwave::counters {
namespace {

using Need = Turn::Need;

struct Kernel {
    Kernel(AgentId agent, Need need) : turn(agent, need), is_solitary(need == Need::solitude) {}

    void become_ready() {
        is_ready = true;
        turn.request([this] { is_running = true; });
    }

    Turn turn;
    bool is_solitary;
    bool is_ready = !turn.is_held();
    bool is_running = is_ready;
};

constexpr auto one_agent = AgentId{101};
constexpr auto other_agent = AgentId{102};

TEST(Turns, AKernelThatIsNotReadyHoldsUpNoOther) {
    const Kernel waits_for_the_program(one_agent, Need::solitude);
    Kernel later(one_agent, Need::solitude);
    later.become_ready();
    EXPECT_TRUE(later.is_running);
}

TEST(Turns, AgentsAreIndependent) {
    Kernel counted(one_agent, Need::solitude);
    counted.become_ready();
    EXPECT_TRUE(Kernel(other_agent, Need::nothing).is_running);
    EXPECT_FALSE(Kernel(one_agent, Need::nothing).is_running);
}

TEST(Turns, OthersDoNotStarveASolitaryKernel) {
    Kernel first(one_agent, Need::holding);
    Kernel counted(one_agent, Need::solitude);
    Kernel last(one_agent, Need::nothing);
    for (Kernel* kernel : {&first, &counted, &last}) kernel->become_ready();
    EXPECT_FALSE(last.is_running);
    first.turn.end();
    EXPECT_TRUE(counted.is_running);
    EXPECT_FALSE(last.is_running);
    counted.turn.end();
    EXPECT_TRUE(last.is_running);
}

TEST(Turns, AHeldKernelOvertakesIfOneThatIsNotHeldMayBeWaitingForIt) {
    Kernel held(one_agent, Need::holding);
    const Kernel behind_it(one_agent, Need::nothing);
    Kernel counted(one_agent, Need::solitude);
    counted.become_ready();
    held.become_ready();
    EXPECT_TRUE(held.is_running);
    EXPECT_FALSE(counted.is_running);
}

TEST(Turns, InAnyOrderASolitaryKernelRunsAloneAndTheAgentIsNeverIdle) {
    std::mt19937 random(5);
    std::list<Kernel> kernels;
    std::size_t solitary_runs = 0;
    for (int step = 0; step < 20'000; ++step) {
        if (random() % 8 >= kernels.size()) {
            kernels.emplace_back(one_agent, static_cast<Need>(random() % 3));
        } else if (auto kernel = std::next(kernels.begin(), long(random() % kernels.size()));
                   !kernel->is_ready) {
            kernel->become_ready();
        } else if (kernel->is_running || random() % 8 == 0) {
            if (kernel->is_solitary && kernel->is_running) ++solitary_runs;
            ASSERT_FALSE(kernel->is_solitary && kernel->turn.was_disturbed());
            kernels.erase(kernel);
        }
        const auto running = std::ranges::count_if(kernels, &Kernel::is_running);
        for (const Kernel& kernel : kernels) {
            ASSERT_FALSE(kernel.is_solitary && kernel.is_running && running > 1);
            ASSERT_FALSE(kernel.is_ready && running == 0);
        }
    }
    EXPECT_GT(solitary_runs, 500U);
}

}  // namespace
}  // namespace warpwave::counters
