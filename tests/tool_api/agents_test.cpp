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
              agent_of(work).id.handle);
}

TEST(Agents, HaveThePropertiesThatOpenClReports) {
    const Device device;
    const rocprofiler_agent_t& agent = agent_of(device);
    const auto sizes = device.property<std::array<size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    EXPECT_EQ(agent.cu_count, device.property<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS));
    EXPECT_EQ(agent.vendor_id, device.property<cl_uint>(CL_DEVICE_VENDOR_ID));
    EXPECT_EQ(agent.workgroup_max_size, device.property<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
    const rocprofiler_dim3_t most = agent.workgroup_max_dim;
    EXPECT_EQ((std::array<size_t, 3>{most.x, most.y, most.z}), sizes);
    EXPECT_GT(agent.wave_front_size, 0U);
    if (!is_pocl()) return;  // CUDA describes an NVIDIA GPU, and measures the rest differently

    using Text = std::array<char, 256>;
    EXPECT_STREQ(agent.vendor_name, device.property<Text>(CL_DEVICE_VENDOR).data());
    EXPECT_EQ(agent.local_mem_size, device.property<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE));
    EXPECT_EQ(agent.lds_size_in_kb, device.property<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) / 1024);
    EXPECT_EQ(agent.max_engine_clk_fcompute,
              device.property<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY));
}

}  // namespace
