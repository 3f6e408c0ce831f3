// What the counters of a CPU device count, and where they can.
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstring>
#include <filesystem>

#include "programs/perf_access.hpp"
#include "tool_api/opencl/counted.hpp"

namespace {

namespace fs = std::filesystem;
using Workers = Counted;

constexpr size_t page_count = 4096;
constexpr double stray_faults = 64;  // on the kernel's code and the workers' stacks

// Stands in for a PMU, with Linux's software events in place of its own.
struct Pmu {
    long open(perf_event_attr attributes, long thread, int group, long flags, const auto& call) {
        const std::lock_guard lock(mutex);
        if (error != 0 || (group >= 0 && ++members[group] > room)) {
            errno = error != 0 ? error : EINVAL;
            return -1;
        }
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = attributes.config == PERF_COUNT_HW_CACHE_REFERENCES
                                ? PERF_COUNT_SW_PAGE_FAULTS
                                : PERF_COUNT_SW_PAGE_FAULTS_MAJ;
        const long opened = call(SYS_perf_event_open, &attributes, thread, processor, group, flags);
        members[opened] = 1;
        return opened;
    }

    int room = 4;
    int processor = -1;  // the only one on which it counts
    int error = 0;
    std::mutex mutex;
    std::map<long, int> members;
};
Pmu* pmu = nullptr;

char* fresh_pages() {
    const size_t size_bytes = page_count * getpagesize();
    void* pages =
        mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    madvise(pages, size_bytes, MADV_NOHUGEPAGE);
    return static_cast<char*>(pages);
}

void touch_fresh_pages() { std::memset(fresh_pages(), 1, page_count * getpagesize()); }

double thread_time_ns() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

// What it really took.
double work_for(double duration_ns) {
    const double start_ns = thread_time_ns();
    while (thread_time_ns() < start_ns + duration_ns) continue;
    return thread_time_ns() - start_ns;
}

rocprofiler_status_t define_as(const Workload& work, const std::string& expression) {
    rocprofiler_counter_id_t id{};
    return rocprofiler_create_counter("mine", 4, expression.c_str(), expression.size(), nullptr, 0,
                                      work.agent().id, &id);
}

TEST_F(Workers, FreshPagesFaultOnceAndCompilingIsNotCharged) {
    const fs::path cache = fs::absolute("cold_cache_" + std::to_string(getpid()));
    setenv("POCL_CACHE_DIR", cache.c_str(), 1);
    const Handles& cl = start({"page_faults", "task_clock_ns"});
    cl_kernel touch = kernel_of(cl.new_program(R"(kernel void touch(ulong start, int step) {
                                    ((global char*)start)[get_global_id(0) * step] = 1; })"),
                                number(fresh_pages()), getpagesize());
    const auto compiled_kernels = [&] {
        return std::ranges::count_if(fs::recursive_directory_iterator(cache),
                                     [](auto& file) { return file.path().extension() == ".so"; });
    };
    const auto run = [&] {
        const size_t group = 64;
        CHECK(clEnqueueNDRangeKernel(cl.queue, touch, 1, nullptr, &page_count, &group, 0, nullptr,
                                     nullptr));
    };
    EXPECT_EQ(compiled_kernels(), 0);
    run();
    if (calls_back_late(cl)) {
        EXPECT_EQ(successes(), std::vector{false});
        return static_cast<void>(fs::remove_all(cache));
    }
    EXPECT_GE(latest(), page_count);
    EXPECT_LT(latest(), page_count + stray_faults);
    run();
    EXPECT_LT(latest(), stray_faults);

    const auto launched_ns = now_ns();
    work->run();
    EXPECT_EQ(compiled_kernels(), 2);
    EXPECT_LT(latest(), stray_faults);
    EXPECT_LT(latest(1), (results().back().dispatch.start_timestamp - launched_ns) / 2);
    fs::remove_all(cache);
}

TEST_F(Workers, TheTaskClockIsTheKernelsOwnProcessorTime) {
    const Handles& cl = start({"task_clock_ns"});
    for (const double wanted_ns : {2e7, 4e7, 8e7}) {
        double used_ns = 0;
        run_natively(cl, [&] { used_ns = work_for(wanted_ns); });
        EXPECT_GE(latest(), used_ns);
        EXPECT_LT(latest(), used_ns + 1e7);
    }
}

TEST_F(Workers, SleepsAreSwitchesAndTheProgramsThreadsAreNotCounted) {
    const Handles& cl = start({"context_switches", "page_faults", "task_clock_ns"});
    run_natively(cl, [] {
        std::jthread([] { touch_fresh_pages(), work_for(5e7); }).join();
        for (int count = 0; count < 30; ++count) usleep(1000);
    });
    EXPECT_GE(latest(0), 30);
    EXPECT_LT(latest(1), stray_faults);
    EXPECT_LT(latest(2), 2.5e7);
}

TEST_F(Workers, CopiesBeforeAndAfterAKernelInItsQueueAreNotCharged) {
    const Handles& cl = start({"page_faults"});
    const size_t size_bytes = page_count * getpagesize();
    cl_mem large = cl.new_buffer(size_bytes);
    for (int round = 0; round < 3; ++round) {
        CHECK(clEnqueueReadBuffer(cl.queue, large, CL_FALSE, 0, size_bytes, fresh_pages(), 0,
                                  nullptr, nullptr));
        work->launch();
    }
    ASSERT_EQ(successes(), std::vector(3, true));
    for (const Result& result : results()) EXPECT_LT(first_sum(result.records), stray_faults);
}

TEST_F(Workers, CopiesOnAnotherQueueWaitForACountedKernel) {
    const Handles& cl = start({"page_faults"});
    const size_t size_bytes = page_count * getpagesize();
    cl_mem large = cl.new_buffer(size_bytes);
    for (const cl_bool blocking : {CL_FALSE, CL_TRUE}) {
        Latch latch;
        latch.launch_on(*work);
        wait_until([&] { return latch.arrivals() == 1; });
        std::atomic<bool> is_read{false};
        std::jthread reader([&] {
            cl_command_queue queue = cl.new_queue();
            CHECK(clEnqueueReadBuffer(queue, large, blocking, 0, size_bytes, fresh_pages(), 0,
                                      nullptr, nullptr));
            if (blocking == CL_FALSE) CHECK(clFinish(queue));
            is_read = true;
        });
        EXPECT_TRUE(stays_false([&] { return is_read.load(); }));
        latch.open();
        reader.join();
        EXPECT_LT(latest(), stray_faults);
    }
}

TEST_F(Workers, ACountedKernelWaitsForACopyOnAnotherQueue) {
    const Handles& cl = start({"page_faults"});
    const size_t size_bytes = page_count * getpagesize();
    cl_mem large = cl.new_buffer(size_bytes);
    cl_command_queue other = cl.new_queue();
    for (int round = 0; round < 3; ++round) {
        cl_event read = nullptr;
        CHECK(clEnqueueReadBuffer(other, large, CL_FALSE, 0, size_bytes, fresh_pages(), 0, nullptr,
                                  &read));
        run_natively(cl, [&] { CHECK(clWaitForEvents(1, &read)); });
        EXPECT_LT(latest(), stray_faults);
    }
}

TEST_F(Workers, AreNotWokenByLaunchesOnAnOutOfOrderQueue) {
    constexpr int launch_count = 200;
    const Handles& cl = start({"context_switches"});
    Latch latch;
    latch.launch_on(*work);
    wait_until([&] { return latch.arrivals() == 1; });
    cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (int count = 0; count < launch_count; ++count) {
        CHECK(launch(queue, cl.increment));
        work_for(1e5);
    }
    latch.open();
    CHECK(clFinish(queue));
    // The kernel's own worker may have been preempted any number of times.
    std::vector<double> switches;
    const Result first = results().front();
    for (const auto& record : first.records) switches.push_back(record.counter_value);
    std::ranges::sort(switches);
    EXPECT_LT(switches.at(worker_count - 2), 10);
}

TEST_F(Workers, ThatWereBusyAreLookedForAgain) {
    const Tool own_tool([] {});
    work.emplace();
    Latch latch;
    latch.launch_on(*work);
    wait_until([&] { return latch.arrivals() == 1; });
    CounterIds ids = counters_named(work->agent().id, {"task_clock_ns"});
    ConfigId config{};
    const auto create = [&] {
        return rocprofiler_create_counter_config(work->agent().id, ids.data(), 1, &config);
    };
    EXPECT_NE(create(), ROCPROFILER_STATUS_SUCCESS);
    latch.open();
    work->finish();
    EXPECT_OK(create());
}

TEST_F(Workers, TheWholeDeviceAndItsStreamCountCopiesToo) {
    Counting device;
    Counting stream;
    const Tool own_tool([&] {
        device.whole_device(list_agents().at(1)->id);
        stream.streams_whole_device(list_agents().at(1)->id);
    });
    const Handles cl;
    cl_mem large = cl.new_buffer(page_count * getpagesize());
    device.start();
    stream.start();
    CHECK(clEnqueueReadBuffer(cl.queue, large, CL_TRUE, 0, page_count * getpagesize(),
                              fresh_pages(), 0, nullptr, nullptr));
    EXPECT_OK(rocprofiler_sample_device_counting_service(
        device.context(), {}, ROCPROFILER_COUNTER_FLAG_NONE, nullptr, nullptr));
    stream.stop();
    const Values faults = instances_of(counters_named(list_agents().at(1)->id, {"page_faults"}));
    for (Counting* service : {&device, &stream}) {
        service->flush();
        double sum = 0;
        for (const Result& result : service->results()) {
            for (const auto& record : result.records) {
                if (std::ranges::count(faults, record.id) > 0) sum += record.counter_value;
            }
        }
        EXPECT_GE(sum, page_count);
        EXPECT_LT(sum, page_count + stray_faults);
    }
}

TEST_F(Workers, AreCountedWithNeitherPrivilegeNorPerf) {
    forbid_perf();
    const Handles& cl = start({});
    if (geteuid() == 0) CHECK(setuid(65534));
    use({"page_faults", "task_clock_ns", "context_switches"});
    run_natively(cl, [] { touch_fresh_pages(), usleep(1000); });
    EXPECT_GE(latest(0), page_count);
    EXPECT_GT(latest(1), 0);
    EXPECT_GT(latest(2), 0);
    expect_message("CAP_PERFMON",
                   [&] { EXPECT_NE(define_as(*work, "cycles"), ROCPROFILER_STATUS_SUCCESS); });
}

TEST_F(Workers, ADriverWithoutThemHasNoCountersAndStillRunsKernels) {
    setenv("POCL_DEVICES", "basic", 1);
    counting.choose = [](auto) { return Counting::Choice{}; };
    start({});
    expect_message("the program's own threads",
                   [&] { EXPECT_NE(define_as(*work, "page_faults"), ROCPROFILER_STATUS_SUCCESS); });
    work->launch(3);
    EXPECT_EQ(work->read_counter(), 3);
}

TEST_F(Workers, ThatTwoDevicesShareAreOwnedUpTo) {
    start();
    expect_message("share their worker threads", [] { workload_on_other_device(); });
}

TEST_F(Workers, HaveNoHardwareEventsWithoutAPmu) {
    pmu = new Pmu{.error = ENOENT};
    start({});
    expect_message("has no PMU", [&] {
        EXPECT_NE(define_as(*work, "instructions"), ROCPROFILER_STATUS_SUCCESS);
    });
    EXPECT_NE(define_as(*work, "TCC_HIT"), ROCPROFILER_STATUS_SUCCESS);
}

TEST_F(Workers, HaveAsManyHardwareEventsAsThePmuHasRoomFor) {
    SKIP_UNLESS(has_perf(), "perf_event_open is forbidden");
    pmu = new Pmu;
    const Handles& cl = start({"page_faults", "cache_references", "TCC_HIT", "TCC_MISS"});
    run_natively(cl, [] {
        touch_fresh_pages();
        EXPECT_EQ(perf_descriptors(), 2 * worker_count);
    });
    EXPECT_EQ(perf_descriptors(), 0U);
    EXPECT_NEAR(latest(0), page_count, stray_faults);
    EXPECT_NEAR(latest(1), page_count, stray_faults);
    const CounterRecords records = results().back().records;
    ASSERT_EQ(records.size(), 2 * worker_count + 2);
    EXPECT_EQ(records.end()[-2].counter_value + records.back().counter_value, latest(1));

    CounterIds five = counters_named(
        work->agent().id, {"cycles", "instructions", "branches", "branch_misses", "TCC_MISS"});
    ConfigId config{};
    EXPECT_ERROR(rocprofiler_create_counter_config(work->agent().id, five.data(), 5, &config),
                 EXCEEDS_HW_LIMIT);
}

TEST_F(Workers, GiveNoValuesFromAPmuThatDidNotCountThroughout) {
    SKIP_UNLESS(has_perf(), "perf_event_open is forbidden");
    SKIP_UNLESS(sysconf(_SC_NPROCESSORS_ONLN) > 1, "there is one processor");
    const int here = sched_getcpu();
    cpu_set_t only_here{};
    CPU_SET(here, &only_here);
    CHECK(sched_setaffinity(0, sizeof only_here, &only_here));
    pmu = new Pmu{.processor = here == 0 ? 1 : 0};
    const Handles& cl = start({"cache_references"});
    expect_message("did not count all the time", [&] {
        run_natively(cl, touch_fresh_pages);
        EXPECT_EQ(successes(), std::vector{false});
    });
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" long syscall(long number, ...) noexcept {
    const auto call = reinterpret_cast<long (*)(long, ...)>(dlsym(RTLD_NEXT, "syscall"));
    va_list list;
    va_start(list, number);
    void* const first = va_arg(list, void*);
    std::array<long, 5> rest{};
    for (long& argument : rest) argument = va_arg(list, long);
    va_end(list);
    if (number != SYS_perf_event_open || pmu == nullptr) {
        return call(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
    }
    return pmu->open(*static_cast<perf_event_attr*>(first), rest[0], static_cast<int>(rest[2]),
                     rest[3], call);
}
