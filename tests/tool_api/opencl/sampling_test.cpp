// PC sampling on PoCL: the workload of the shared cases, and what only this device has.
#include "tool_api/sampling/sampling.hpp"

#include <elf.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "programs/hot_kernels.hpp"
#include "programs/perf_access.hpp"
#include "tool_api/opencl/counted.hpp"
#include "tool_api/sampling/sampled_workload.hpp"
#include "tool_api/waits.hpp"

namespace {

const bool pocl_is_set_up = [] {
    setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(worker_count).c_str(), 1);
    return true;
}();

constexpr uint64_t interval_us = 200;

std::vector<rocprofiler_agent_id_t> pocl_agents() {
    std::vector<rocprofiler_agent_id_t> agents;
    for (const rocprofiler_agent_t* agent : list_agents()) {
        const bool is_device = agent->type == ROCPROFILER_AGENT_TYPE_GPU;
        if (is_device && !configurations_of(agent->id).empty()) agents.push_back(agent->id);
    }
    return agents;
}

double process_time_ms() { return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void let_workers_run_for(double cpu_ms) {
    wait_until([until_ms = process_time_ms() + cpu_ms] { return process_time_ms() >= until_ms; });
}

// Kernels that run until it is opened. A CPU device can reach any address.
class Spinner {
  public:
    explicit Spinner(const Handles& cl) : program_(cl.new_program(source)) {}
    ~Spinner() { open(); }

    void launch_and_await(cl_command_queue queue, const char* name = "left") {
        cl_kernel kernel = clCreateKernel(program_, name, nullptr);
        const uint64_t address = number(words);
        CHECK(clSetKernelArg(kernel, 0, sizeof address, &address));
        const int before = words[0];
        CHECK(launch(queue, kernel));
        wait_until([&] { return words[0] > before; });
    }

    void open() { words[1] = 1; }

  private:
    static constexpr const char* source = R"(
        #define SPIN global volatile int* words = (global volatile int*)address; \
                     atomic_inc(words); while (words[1] == 0) {}
        kernel void left(ulong address) { SPIN }
        kernel void right(ulong address) { SPIN })";

    cl_program program_;
    static inline std::atomic<int> words[2];  // how many have started, and whether it is open
};

struct Object {
    std::string uri;
    std::string image;
    uint64_t load_size = 0;
    bool is_unloaded = false;
};

class Sampled : public testing::Test {
  protected:
    const Handles& start(uint64_t interval = interval_us) {
        tool.emplace([&] {
            EXPECT_OK(sampling.try_agent(known_sampling().agent, interval));
            sampling.start();
            listener.callbacks(code_callbacks, [this](const Event& event) { note(event); }).start();
        });
        return work.emplace().handles();
    }

    void note(const Event& event) {
        if (event.name != object_load && event.name != object_unload) return;
        const auto& data = event.as<ObjectData>();
        if (event.name == object_load && std::string(data.uri).starts_with("file:")) on_file();
        const std::lock_guard lock(mutex);
        Object& object = objects[data.code_object_id];
        object = {data.uri, "", data.load_size, event.name == object_unload};
        if (data.storage_type != ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY) return;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the record has it as a number
        object.image.assign(reinterpret_cast<const char*>(data.memory_base), data.memory_size);
    }

    Object object_of(const Sample& sample) {
        const std::lock_guard lock(mutex);
        return objects[sample.pc.code_object_id];
    }

    Samples samples_in(const std::string& path_end) {
        sampling.flush();
        Samples all = sampling.samples();
        std::erase_if(all, [&](auto& each) { return !object_of(each).uri.ends_with(path_end); });
        return all;
    }

    std::set<uint64_t> dispatches_in(const std::string& path_end) {
        std::set<uint64_t> ids;
        for (const Sample& sample : samples_in(path_end)) ids.insert(sample.dispatch_id);
        return ids;
    }

    void await_more_in(const std::string& path_end) {
        const size_t wanted = samples_in(path_end).size() + 100;
        wait_until([&] { return samples_in(path_end).size() >= wanted; });
    }

    // Also checks that every sample with a dispatch id lies within that dispatch.
    std::map<uint64_t, KernelRecord> await_kernels(size_t count) {
        sampling.await_kernels(count);
        std::map<uint64_t, KernelRecord> kernels;
        for (const auto& each : sampling.kernels()) kernels[each.dispatch_info.dispatch_id] = each;
        const auto is_astray = [&](const Sample& sample) {
            return sample.dispatch_id != 0 && !is_within(sample, kernels.at(sample.dispatch_id));
        };
        EXPECT_EQ(std::ranges::count_if(sampling.samples(), is_astray), 0);
        return kernels;
    }

    static bool is_within(const Sample& sample, const KernelRecord& kernel) {
        return kernel.start_timestamp <= sample.timestamp &&
               sample.timestamp <= kernel.end_timestamp;
    }

    std::mutex mutex;
    std::map<uint64_t, Object> objects;
    Action on_file = [] {};
    Sampling sampling;
    Listener listener;
    std::optional<Tool> tool;
    std::optional<Workload> work;
};

using Ids = std::set<uint64_t>;

bool is_executable(const std::string& image, uint64_t address) {
    const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image.data());
    const auto* segments = reinterpret_cast<const Elf64_Phdr*>(image.data() + header.e_phoff);
    return std::any_of(segments, segments + header.e_phnum, [&](const Elf64_Phdr& segment) {
        return (segment.p_flags & PF_X) != 0 && address - segment.p_vaddr < segment.p_filesz;
    });
}

TEST_F(Sampled, EachLocalSizeIsAFileThatUnloadsWithItsProgram) {
    const std::string cache = std::filesystem::absolute("a cache#1");
    setenv("POCL_CACHE_DIR", cache.c_str(), 1);
    const Handles& cl = start();
    cl_program program = cl.new_program(hot_source);
    cl_kernel kernel = hot_kernel(cl, program, "split", 500'000);
    for (const size_t group_size : {1, 2, 1}) launch_groups(cl.queue, kernel, 2, group_size);
    CHECK(clFinish(cl.queue));
    await_kernels(3);

    std::map<uint64_t, uint64_t> object_by_dispatch;
    for (const Sample& sample : samples_in("/split.so")) {
        const Object object = object_of(sample);
        ASSERT_NE(object.uri.find("/a%20cache%231/"), std::string::npos) << object.uri;
        ASSERT_LT(sample.pc.code_object_offset, object.load_size);
        ASSERT_TRUE(is_executable(object.image, sample.pc.code_object_offset));
        ASSERT_FALSE(object.is_unloaded);
        object_by_dispatch[sample.dispatch_id] = sample.pc.code_object_id;
    }
    EXPECT_NE(object_by_dispatch.at(1), object_by_dispatch.at(2));
    EXPECT_EQ(object_by_dispatch.at(1), object_by_dispatch.at(3));

    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    const auto is_unloaded = [&](const Sample& sample) { return object_of(sample).is_unloaded; };
    wait_until([&] { return std::ranges::all_of(samples_in("/split.so"), is_unloaded); });
    std::filesystem::remove_all(cache);
}

TEST_F(Sampled, AFlushGivesTheSamplesOfAKernelThatStillRuns) {
    const Handles& cl = start();
    Spinner spinner(cl);
    spinner.launch_and_await(cl.queue);
    await_more_in("/left.so");
    await_more_in("/left.so");
    spinner.open();
    await_kernels(1);
    EXPECT_EQ(dispatches_in("/left.so"), Ids{1});
}

TEST_F(Sampled, KernelsOnTwoQueuesOverlapAndAreToldApartByTheirCode) {
    const Handles& cl = start();
    Spinner spinner(cl);
    spinner.launch_and_await(cl.queue, "left");
    spinner.launch_and_await(cl.new_queue(), "right");
    await_more_in("/left.so");
    await_more_in("/right.so");
    spinner.open();
    await_kernels(2);
    EXPECT_EQ(dispatches_in("/left.so"), Ids{1});
    EXPECT_EQ(dispatches_in("/right.so"), Ids{2});

    // Each has stayed on a worker of its own.
    Ids workers;
    for (const Sample& sample : samples_in("t.so")) workers.insert(sample.hardware.cu_or_wgp_id);
    EXPECT_EQ(workers.size(), 2U);
    EXPECT_LT(*workers.rbegin(), worker_count);
}

TEST_F(Sampled, OverlappingDispatchesOfOneKernelGiveSamplesWithoutIds) {
    const Handles& cl = start();
    Spinner spinner(cl);
    cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    spinner.launch_and_await(queue);
    await_more_in("/left.so");
    spinner.launch_and_await(queue);
    const uint64_t both_run_ns = now_ns();
    wait_until([&] { return dispatches_in("/left.so").contains(0); });
    const uint64_t opened_ns = now_ns();
    spinner.open();
    await_kernels(2);
    for (const Sample& sample : samples_in("/left.so")) {
        const bool is_in_both = both_run_ns < sample.timestamp && sample.timestamp < opened_ns;
        ASSERT_TRUE(!is_in_both || (sample.dispatch_id == 0 && sample.id == 0))
            << "dispatch " << sample.dispatch_id << ", " << sample.timestamp - both_run_ns
            << " ns after both ran and " << opened_ns - sample.timestamp << " before the opening";
    }
    EXPECT_TRUE(dispatches_in("/left.so").contains(1));
}

TEST_F(Sampled, AKernelThatIsNotSampledLendsNoSamplesToAnother) {
    const Handles& cl = start();
    Spinner spinner(cl);
    sampling.stop();
    spinner.launch_and_await(cl.queue, "left");
    spinner.launch_and_await(cl.new_queue(), "right");
    sampling.start();
    spinner.launch_and_await(cl.new_queue(), "left");
    wait_until([&] { return samples_in("/left.so").size() >= 100; });
    const uint64_t opened_ns = now_ns();
    spinner.open();
    await_kernels(1);
    EXPECT_TRUE(samples_in("/right.so").empty());
    for (const Sample& sample : samples_in("/left.so")) {
        ASSERT_TRUE(sample.dispatch_id == 0 || sample.timestamp > opened_ns);
    }
}

TEST_F(Sampled, CodeOutsideKernelsCountsOnlyWhileThereIsOneQueue) {
    const Handles& cl = start();
    const Action keep_busy = [] {
        for (volatile int step = 0; step < 20'000'000;) step = step + 1;
    };
    const std::string program = std::filesystem::read_symlink("/proc/self/exe").filename();
    run_natively(cl, keep_busy);
    EXPECT_EQ(dispatches_in(program), Ids{1});
    cl.new_queue();
    run_natively(cl, keep_busy);
    await_kernels(2);
    EXPECT_EQ(dispatches_in(program), Ids{1});
}

TEST_F(Sampled, IdleWorkersGiveNoSamples) {
    const Handles& cl = start();
    Spinner spinner(cl);
    spinner.launch_and_await(cl.queue);
    for (int round = 0; round < 3; ++round) await_more_in("/left.so");
    spinner.open();
    await_kernels(1);
    EXPECT_GT(10 * samples_in("/left.so").size(), 9 * sampling.samples().size());
}

// Nothing is read while the tool is busy with the load, and no sample follows the gap.
TEST_F(Sampled, SamplesThatOverflowAreCounted) {
    constexpr double ring_ms = 550;  // the larger of the two samplers'
    const Handles& cl = start(50);
    Spinner spinner(cl);
    std::atomic<bool> has_overflowed{false};
    on_file = [&] {
        if (has_overflowed) return;
        let_workers_run_for(3 * ring_ms);
        spinner.open();
        has_overflowed = true;
    };
    spinner.launch_and_await(cl.queue);
    wait_until([&] { return has_overflowed.load(); });
    const auto kernel = await_kernels(1).at(1);
    EXPECT_GT(sampling.drop_count(), 1000U);
    const uint64_t most = (kernel.end_timestamp - kernel.start_timestamp) / 50'000;
    EXPECT_LT(sampling.drop_count() + sampling.samples().size(), most + most / 10);
}

TEST(SampledDevices, ShareTheirWorkersAndOneInterval) {
    setenv("POCL_DEVICES", "pthread pthread", 1);
    Sampling sampling;
    const Tool tool([&] {
        const auto agents = pocl_agents();
        EXPECT_OK(sampling.try_agent(agents.at(0), interval_us));
        expect_message("at the same interval", [&] {
            EXPECT_ERROR(sampling.try_agent(agents.at(1), 2 * interval_us), NOT_AVAILABLE);
        });
        sampling.start();
    });
    const Handles first;
    const Handles second(1);
    Spinner sampled(first);
    Spinner unsampled(second);
    unsampled.launch_and_await(second.queue);
    sampled.launch_and_await(first.queue);
    wait_until([&] { return sampling.flush(), sampling.samples().size() >= 100; });
    for (const Sample& sample : sampling.samples()) ASSERT_EQ(sample.dispatch_id, 0U);
}

TEST_F(Sampled, KeepsNoDescriptorAndLetsGoOfTheWorkersAfterAStop) {
    const auto perf_mappings = [] {
        std::ifstream maps("/proc/self/maps");
        size_t count = 0;
        for (std::string line; std::getline(maps, line);) count += line.ends_with("[perf_event]");
        return count;
    };
    const Handles& cl = start();
    const BusyProgram busy = build_busy(*work);
    for (size_t round = 1; round <= 2; ++round) {
        busy.launch(*work);
        CHECK(clFinish(cl.queue));
        EXPECT_EQ(perf_mappings(), has_perf() ? worker_count : 0);
        EXPECT_EQ(perf_descriptors(), 0U);
        sampling.stop();
        wait_until([&] { return perf_mappings() == 0; });
        sampling.start();
    }
    EXPECT_EQ(dispatches_in("/split.so"), (Ids{1, 2}));
}

}  // namespace

KnownSampling known_sampling() { return {pocl_agents().at(0), interval_us, true}; }

BusyProgram build_busy(const Workload& workload) {
    cl_program program = workload.handles().new_program(hot_source);
    cl_kernel kernel = hot_kernel(workload.handles(), program, "split", 1'000'000);
    return {[kernel](const Workload& on) { launch_groups(on.handles().queue, kernel, 1); },
            [kernel, program] {
                CHECK(clReleaseKernel(kernel));
                CHECK(clReleaseProgram(program));
            }};
}
