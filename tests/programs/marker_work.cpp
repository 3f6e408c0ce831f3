// Known ROCTx markers, alone and around OpenCL kernels.
#include <rocprofiler-sdk-roctx/roctx.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "programs/opencl_device.hpp"

namespace {

// The message is overwritten as soon as the call returns.
int push_briefly(const char* message) {
    std::string copy = message;
    const int depth = roctxRangePushA(copy.c_str());
    copy.assign(copy.size(), '#');
    return depth;
}

void nesting(const Numbers&) {
    errno = EDOM;
    REQUIRE(roctxRangePop() == -1);
    REQUIRE(push_briefly("outer") == 0);
    REQUIRE(push_briefly("inner") == 1);
    roctxMarkA("mark");
    REQUIRE(roctxRangePop() == 1);
    REQUIRE(roctxRangePop() == 0);
    REQUIRE(errno == EDOM);
}

void overlap(const Numbers&) {
    const roctx_range_id_t first = roctxRangeStartA("first");
    const roctx_range_id_t second = roctxRangeStartA("second");
    REQUIRE(first == 1 && second == 2);
    std::thread([&] { roctxRangeStop(first); }).join();
    roctxMarkA("in second");
    roctxRangeStop(second);
    roctxRangeStop(second);
    roctxRangeStop(99);
    roctxMarkA("outside");
}

void other_calls(const Numbers&) {
    roctx_thread_id_t thread = 0;
    REQUIRE(roctxGetThreadId(&thread) == 0 && thread == static_cast<roctx_thread_id_t>(gettid()));
    REQUIRE(roctxGetThreadId(nullptr) == 0);
    REQUIRE(roctxNameOsThread("thread") == 0);
    REQUIRE(roctxNameHsaAgent("agent", nullptr) == 0);
    REQUIRE(roctxNameHipDevice("device", 7) == 0);
    REQUIRE(roctxNameHipStream("stream", nullptr) == 0);
    REQUIRE(roctxProfilerPause(0) == 0);
    roctxMarkA("paused");
    REQUIRE(roctxProfilerResume(0) == 0);
}

void odd_messages(const Numbers&) {
    roctxMarkA(nullptr);
    roctxRangePushA(nullptr);
    roctxRangePop();
    roctxRangeStop(roctxRangeStartA(nullptr));
    roctxMarkA("a \"b\",\nc");
    std::string huge = "x";
    while (huge.size() < 1'000'000) huge += "é";
    roctxMarkA(huge.c_str());
}

void left_open(const Numbers& is_killed) {
    std::thread([] { roctxRangePushA("on a thread"); }).join();
    roctxRangeStartA("started");
    roctxRangePushA("pushed");
    roctxMarkA("mark");
    if (is_killed[0] != 0) raise(SIGKILL);
}

void forks(const Numbers&) {
    roctxMarkA("both");
    roctxRangePushA("parent");
    const pid_t child = fork();
    roctxMarkA("both");
    REQUIRE(roctxRangePop() == 0);
    if (child == 0) std::exit(0);
    int status = 1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
}

// THREADS COUNT TEXTS
void storm(const Numbers& numbers) {
    const auto work = [&] {
        for (long index = 0; index < numbers[1]; ++index) {
            roctxRangePushA(("step " + std::to_string(index % numbers[2])).c_str());
            roctxRangePop();
        }
    };
    std::vector<std::jthread> threads;
    while (std::ssize(threads) < numbers[0]) threads.emplace_back(work);
    threads.clear();
    print_peak_memory();
}

struct Launcher {
    void operator()(int count, cl_event after = nullptr) const {
        while (count-- > 0) CHECK(launch(device.queue, kernel, nullptr, after));
    }
    ~Launcher() { CHECK(clFinish(device.queue)); }

    Device device;
    cl_kernel kernel = device.new_kernel("increment", device.new_buffer(4));
};

// No kernel runs until all the ranges are closed.
void named_kernels(const Numbers&) {
    const Launcher launch;
    cl_event gate = clCreateUserEvent(launch.device.context, nullptr);
    push_briefly("outer");
    launch(1, gate);
    push_briefly("inner");
    launch(1);
    std::thread([&] { launch(1); }).join();
    roctxRangePop();
    roctxMarkA("mark");
    const roctx_range_id_t started = roctxRangeStartA("started");
    launch(1);
    roctxRangeStop(started);
    roctxRangePop();
    launch(1);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

// The number of kernels tells which stretches were recorded. None runs before the last pause.
void regions(const Numbers&) {
    const Launcher launch;
    cl_event gate = clCreateUserEvent(launch.device.context, nullptr);
    launch(1000, gate);
    roctxProfilerResume(0);
    launch(1);
    roctxProfilerResume(0);
    launch(2);
    roctxProfilerPause(0);
    launch(4);
    roctxProfilerPause(0);
    roctxProfilerPause(0);
    launch(8);
    roctxProfilerResume(0);
    launch(16);
    roctxProfilerPause(0);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

// named_threads COUNT: the main thread takes that many names while paused. Another takes one.
void named_threads(const Numbers& numbers) {
    const auto range = [](const char* text) {
        roctxRangePushA(text);
        roctxRangePop();
    };
    roctxNameOsThread(nullptr);
    roctxProfilerPause(0);
    for (long count = 1; count <= numbers.at(0); ++count) {
        roctxNameOsThread(("boss " + std::to_string(count)).c_str());
    }
    roctxProfilerResume(0);
    range("main");
    std::thread([&] {
        for (int count = 0; count < 5000; ++count) roctxNameOsThread("<b>loader's \xff");
        range("named");
    }).join();
    std::thread([&] { range("nameless"); }).join();
}

void main_thread_ends(const Numbers& /*numbers*/) {
    roctxMarkA("only");
    pthread_exit(nullptr);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"nesting", nesting},
                         {"overlap", overlap},
                         {"other_calls", other_calls},
                         {"odd_messages", odd_messages},
                         {"left_open", left_open},
                         {"forks", forks},
                         {"storm", storm},
                         {"named_kernels", named_kernels},
                         {"regions", regions},
                         {"named_threads", named_threads},
                         {"main_thread_ends", main_thread_ends}});
}
