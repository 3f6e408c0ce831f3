// The list of agents, and their properties.
#include <unistd.h>

#include <set>

#include "tool_api/workload.hpp"

namespace {

TEST(Agents, AreNumberedDenselyWithTheHostFirst) {
    const auto agents = list_agents();
    ASSERT_GE(agents.size(), 2U);
    std::set<uint64_t> ids;
    for (int index = 0; const rocprofiler_agent_t* agent : agents) {
        EXPECT_EQ(agent->size, sizeof *agent);
        EXPECT_EQ(agent->type,
                  index == 0 ? ROCPROFILER_AGENT_TYPE_CPU : ROCPROFILER_AGENT_TYPE_GPU);
        EXPECT_EQ(agent->logical_node_id, index);
        EXPECT_EQ(agent->logical_node_type_id, index == 0 ? 0 : index - 1);
        for (const char* text :
             {agent->name, agent->vendor_name, agent->product_name, agent->model_name}) {
            EXPECT_STRNE(text, nullptr);
        }
        ids.insert(agent->id.handle);
        ++index;
    }
    EXPECT_EQ(ids.size(), agents.size());
    EXPECT_GT(agents[0]->cpu_cores_count, 0U);
    EXPECT_LE(agents[0]->cpu_cores_count, sysconf(_SC_NPROCESSORS_CONF));
}

TEST(Agents, AreTheSameObjectsInEveryPhase) {
    const auto before = list_agents();
    const auto expect_same = [&] { EXPECT_EQ(list_agents(), before); };
    const Tool tool(expect_same, expect_same);
    Workload().run();
    on_threads(2, [&](int) { expect_same(); });
    tool.finalize();
    expect_same();
}

TEST(Agents, ListingThemInInitializeLeavesTracingWhole) {
    Listener listener;
    const Tool tool([&] {
        EXPECT_GE(list_agents().size(), 2U);
        listener.callbacks(call_callbacks).records(kernel_records).start();
    });
    const Workload work;
    work.run();
    listener.flush();
    EXPECT_EQ(listener.count(ping_enter), 1U);
    EXPECT_EQ(listener.only(kernel_record).as<KernelRecord>().dispatch_info.agent_id.handle,
              work.agent().id.handle);
}

}  // namespace
