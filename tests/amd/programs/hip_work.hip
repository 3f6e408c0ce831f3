// What HIP programs ask of a GPU. Each scenario checks its own results.

#include <hip/hip_runtime.h>
// This one needs the other first.
#include <hip/hip_ext.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <thread>

#include "hip_support.hpp"

extern "C" int triple_in_library(int value);

// Keeps an array of this many words for each thread, which only fits in scratch memory.
template <int words>
__global__ void spill(int* values) {
    volatile int table[words];
    for (int index = 0; index < words; ++index) table[index] = index;
    *values = table[*values];
}

// Counts on only if the launches come in the order of their numbers.
extern "C" __global__ void follow(int* last, int number) {
    if (*last == number - 1) *last = number;
}

namespace {

void follow_on_host(int* last, int number) {
    if (*last == number - 1) *last = number;
}

constexpr int count = 1 << 18;
constexpr size_t bytes = count * sizeof(int);

void run_graph(hipStream_t stream, int* values) {
    hipGraph_t graph = nullptr;
    hipGraphExec_t executable = nullptr;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    add<<<count / 64, 64, 0, stream>>>(values, count, 100);
    add<<<count / 32, 32, 0, stream>>>(values, count, 1000);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipGraphExecDestroy(executable));
    CHECK(hipGraphDestroy(graph));
}

void tour(const Numbers& /*unused*/) {
    int* host = nullptr;
    int* device = nullptr;
    CHECK(hipSetDevice(0));
    CHECK(hipHostMalloc(&host, bytes));
    CHECK(hipMalloc(&device, 3 * bytes));
    std::iota(host, host + count, 0);
    CHECK(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice));
    add<<<count / 256, 256>>>(device, count, 1);
    CHECK(hipDeviceSynchronize());

    hipStream_t first = new_stream();
    hipStream_t second = new_stream();
    hipEvent_t added = new_event();
    add<<<count / 128, 128, 512, first>>>(device, count, 10);
    CHECK(hipEventRecord(added, first));
    CHECK(hipStreamWaitEvent(second, added, 0));
    run_graph(second, device);
    CHECK(hipMemcpyAsync(host, device, bytes, hipMemcpyDeviceToHost, second));
    CHECK(hipStreamSynchronize(second));
    for (int index = 0; index < count; ++index) REQUIRE(host[index] == index + 2211);

    CHECK(hipEventDestroy(added));
    CHECK(hipStreamDestroy(first));
    CHECK(hipStreamDestroy(second));
    CHECK(hipFree(device));
    CHECK(hipHostFree(host));
}

// threads THREADS LAUNCHES: the threads take the two devices in turn.
void threads(const Numbers& numbers) {
    const auto launches = static_cast<int>(numbers.at(1));
    const auto work = [launches](int device) {
        CHECK(hipSetDevice(device));
        hipStream_t stream = new_stream();
        int* value = device_zeros(1);
        CHECK(hipStreamSynchronize(nullptr));
        for (int done = 1; done <= launches; ++done) {
            add<<<1, 1, 0, stream>>>(value, 1, 1);
            if (done % 500 == 0 || done == launches) CHECK(hipStreamSynchronize(stream));
        }
        require_all(value, 1, launches);
    };
    std::vector<std::thread> workers(numbers.at(0));
    for (size_t index = 0; index < workers.size(); ++index) {
        workers[index] = std::thread(work, index % 2);
    }
    for (std::thread& worker : workers) worker.join();
    print_peak_memory();
}

// Each launch has its lane and its number as its grid.
void launch_in_order(hipStream_t stream, int* last, int lane, int from, int to) {
    for (int number = from; number <= to; ++number) {
        follow<<<dim3(number, lane), 1, 0, stream>>>(last, number);
    }
}

// crowd STREAMS LAUNCHES: a thread for each stream, all on one device, which has four queues.
void crowd(const Numbers& numbers) {
    const auto launches = static_cast<int>(numbers.at(1));
    int* last = device_zeros(numbers.at(0));
    CHECK(hipDeviceSynchronize());
    std::vector<hipStream_t> streams(numbers.at(0));
    std::generate(streams.begin(), streams.end(), new_stream);
    std::vector<std::thread> workers(streams.size());
    for (size_t lane = 0; lane < streams.size(); ++lane) {
        workers[lane] =
            std::thread(launch_in_order, streams[lane], last + lane, lane + 1, 1, launches);
    }
    for (std::thread& worker : workers) worker.join();
    CHECK(hipDeviceSynchronize());
    require_all(last, streams.size(), launches);
}

// backlog LAUNCHES AHEAD: behind a held kernel, AHEAD of them pile up, or with 0 all that can.
void backlog(const Numbers& numbers) {
    const auto launches = static_cast<int>(numbers.at(0));
    const auto ahead = static_cast<int>(numbers.at(1));
    int* last = device_zeros(1);
    CHECK(hipDeviceSynchronize());
    hipStream_t stream = new_stream();
    stand_in::hold("slow");
    slow<<<1, 1, 0, stream>>>();
    std::promise<void> is_ahead;
    std::thread launcher([&] {
        launch_in_order(stream, last, 1, 1, ahead);
        is_ahead.set_value();
        launch_in_order(stream, last, 1, ahead + 1, launches);
    });
    is_ahead.get_future().wait();
    if (ahead == 0) stand_in::wait_until_a_queue_is_full();
    stand_in::release_all("slow");
    launcher.join();
    CHECK(hipStreamSynchronize(stream));
    require_all(last, 1, launches);
}

// All streams of a device share one queue for these.
void cooperative(const Numbers& /*unused*/) {
    int* value = device_zeros(1);
    CHECK(hipDeviceSynchronize());
    int one = 1;
    void* arguments[] = {&value, &one, &one};
    for (const unsigned blocks : {2, 3}) {
        hipStream_t stream = new_stream();
        CHECK(hipLaunchCooperativeKernel(reinterpret_cast<void*>(add), blocks, 1, arguments, 0,
                                         stream));
        CHECK(hipStreamSynchronize(stream));
        CHECK(hipStreamDestroy(stream));
    }
    require_all(value, 1, 2);
}

void rectangles(const Numbers& /*unused*/) {
    constexpr size_t width = 300;
    constexpr size_t rows = 200;
    constexpr size_t row_bytes = width * sizeof(int);
    int* host = nullptr;
    int* first = nullptr;
    int* second = nullptr;
    size_t pitch = 0;
    CHECK(hipHostMalloc(&host, 2 * rows * row_bytes));
    CHECK(hipMallocPitch(reinterpret_cast<void**>(&first), &pitch, row_bytes, rows));
    CHECK(hipMalloc(&second, 2 * pitch * rows));
    int* back = host + width * rows;
    std::iota(host, back, 0);
    CHECK(hipMemcpy2D(first, pitch, host, row_bytes, row_bytes, rows, hipMemcpyHostToDevice));
    CHECK(hipMemcpy2D(second, 2 * pitch, first, pitch, row_bytes, rows, hipMemcpyDeviceToDevice));
    CHECK(hipMemcpy2D(back, row_bytes, second, 2 * pitch, row_bytes, rows, hipMemcpyDeviceToHost));
    REQUIRE(std::equal(host, back, back));
}

// The runtimes choose among their kernels and engines by size and alignment.
void odd_sizes(const Numbers& /*unused*/) {
    std::vector<char> expected(bytes);
    std::iota(expected.begin(), expected.end(), 0);
    char* device = nullptr;
    CHECK(hipMalloc(&device, bytes));
    CHECK(hipMemcpy(device, expected.data(), bytes, hipMemcpyHostToDevice));
    const auto compare = [&] {
        std::vector<char> found(bytes);
        CHECK(hipMemcpy(found.data(), device, bytes, hipMemcpyDeviceToHost));
        REQUIRE(found == expected);
    };
    // HIP 5.2 never ends a fill that stops short of the next multiple of 8.
    for (const size_t size : {7, 64, 4099, 100'000}) {
        for (const size_t offset : {0, 3, 4}) {
            const size_t target = bytes / 2 + 2 * offset;
            CHECK(hipMemcpy(device + target, device + offset, size, hipMemcpyDeviceToDevice));
            std::copy_n(&expected[offset], size, &expected[target]);
            CHECK(hipMemset(device + bytes / 4 + offset, static_cast<char>(size + offset), size));
            std::fill_n(&expected[bytes / 4 + offset], size, size + offset);
            compare();
        }
    }
    CHECK(hipMemset2D(device, 512, 9, 40, 3));
    for (size_t row = 0; row < 3; ++row) std::fill_n(&expected[row * 512], 40, 9);
    CHECK(hipMemcpy2D(device + 4097, 101, device + 1, 512, 51, 3, hipMemcpyDeviceToDevice));
    for (size_t row = 0; row < 3; ++row) {
        std::copy_n(&expected[1 + row * 512], 51, &expected[4097 + row * 101]);
    }
    compare();
}

void peers(const Numbers& /*unused*/) {
    int* source = device_zeros(count);
    add<<<count / 256, 256>>>(source, count, 7);
    CHECK(hipDeviceSynchronize());
    CHECK(hipSetDevice(1));
    int* target = device_zeros(count);
    CHECK(hipDeviceEnablePeerAccess(0, 0));
    CHECK(hipMemcpyPeer(target, 1, source, 0, bytes));
    require_all(target, count, 7);
}

// ROCr keeps a small scratch area for the queue, and takes a large one back after each dispatch.
void scratch(const Numbers& /*unused*/) {
    int* value = device_zeros(1);
    spill<64><<<1, 64>>>(value);
    spill<64><<<1, 64>>>(value);
    spill<4096><<<1024, 64>>>(value);
    add<<<1, 1>>>(value, 1, 5);
    require_all(value, 1, 5);
}

void held(const Numbers& /*unused*/) {
    hipStream_t first = new_stream();
    hipStream_t second = new_stream();
    int* value = device_zeros(1);
    CHECK(hipDeviceSynchronize());
    hipEvent_t first_is_done = new_event();
    stand_in::hold("slow");
    slow<<<1, 1, 0, first>>>();
    CHECK(hipEventRecord(first_is_done, first));
    slow<<<2, 1, 0, first>>>();
    stand_in::wait_until_held("slow");

    add<<<1, 1, 0, second>>>(value, 1, 1);
    CHECK(hipStreamSynchronize(second));
    REQUIRE(hipEventQuery(first_is_done) == hipErrorNotReady);
    stand_in::release_one("slow");
    CHECK(hipEventSynchronize(first_is_done));
    stand_in::wait_until_held("slow");
    REQUIRE(hipStreamQuery(first) == hipErrorNotReady);
    stand_in::release_all("slow");
    CHECK(hipStreamSynchronize(first));
    require_all(value, 1, 1);
}

void library(const Numbers& /*unused*/) { REQUIRE(triple_in_library(5) == 15); }

// The second module may get the addresses of the first.
void modules(const Numbers& /*unused*/) {
    int* value = device_zeros(1);
    int one = 1;
    void* arguments[] = {&value, &one, &one};
    for (const std::string name : {"slow", "add"}) {
        hipModule_t module = nullptr;
        hipFunction_t kernel = nullptr;
        CHECK(hipModuleLoad(&module, code_object_path().c_str()));
        CHECK(hipModuleGetFunction(&kernel, module, name.c_str()));
        CHECK(hipModuleLaunchKernel(kernel, 2, 3, 4, 8, 4, 2, 0, nullptr, arguments, nullptr));
        CHECK(hipExtModuleLaunchKernel(kernel, 64, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
        CHECK(hipDeviceSynchronize());
        CHECK(hipModuleUnload(module));
    }
    require_all(value, 1, 2);
}

long elapsed_ns(hipEvent_t start, hipEvent_t stop) {
    float milliseconds = 0;
    CHECK(hipEventSynchronize(stop));
    CHECK(hipEventElapsedTime(&milliseconds, start, stop));
    return static_cast<long>(milliseconds * 1e6);
}

// Prints what two events measure around each piece of work, and the host's own bounds for that.
void timing(const Numbers& numbers) {
    hipStream_t stream = new_stream();
    hipEvent_t start = new_event();
    hipEvent_t stop = new_event();
    int* host = nullptr;
    int* device = device_zeros(8 * count);
    CHECK(hipHostMalloc(&host, 8 * bytes));
    // HIP goes round a list of signals, so the events get some that copies have had.
    for (long copy = 0; copy < (numbers.empty() ? 0 : numbers[0]); ++copy) {
        CHECK(hipMemcpyAsync(host, device, bytes, hipMemcpyDeviceToHost, stream));
        CHECK(hipStreamSynchronize(stream));
    }
    stand_in::hold("slow");
    const auto report = [&](const char* name, long before_ns, long least_ns) {
        const long measured_ns = elapsed_ns(start, stop);
        std::printf("%s %ld %ld %ld\n", name, least_ns, measured_ns, host_ns() - before_ns);
    };
    const auto hold_during_a_copy = [&] {
        stand_in::wait_until_held("slow");
        const long held_ns = host_ns();
        require_all(device, 8 * count, 0);
        const long released_ns = host_ns();
        stand_in::release_one("slow");
        return released_ns - held_ns;
    };

    long before_ns = host_ns();
    CHECK(hipEventRecord(start, stream));
    slow<<<1, 1, 0, stream>>>();
    CHECK(hipEventRecord(stop, stream));
    report("around_kernel", before_ns, hold_during_a_copy());

    before_ns = host_ns();
    hipExtLaunchKernelGGL(slow, 1, 1, 0, stream, start, stop, 0);
    report("of_kernel", before_ns, hold_during_a_copy());

    before_ns = host_ns();
    CHECK(hipEventRecord(start, stream));
    CHECK(hipMemcpyAsync(device, host, 8 * bytes, hipMemcpyHostToDevice, stream));
    CHECK(hipEventRecord(stop, stream));
    report("around_copy", before_ns, 0);
}

void configured_launch(const Numbers& /*unused*/) {
    hipStream_t stream = new_stream();
    CHECK(hipConfigureCall(1, 1, 0, stream));
    CHECK(hipLaunchByPtr(reinterpret_cast<void*>(slow)));
    CHECK(hipStreamSynchronize(stream));
}

}  // namespace

int main(int argc, char** argv) {
    stand_in::set_body("follow", follow_on_host);
    return run_hip_scenario(argc, argv,
                            {{"tour", tour},
                             {"threads", threads},
                             {"crowd", crowd},
                             {"backlog", backlog},
                             {"cooperative", cooperative},
                             {"rectangles", rectangles},
                             {"odd_sizes", odd_sizes},
                             {"peers", peers},
                             {"scratch", scratch},
                             {"held", held},
                             {"library", library},
                             {"modules", modules},
                             {"configured_launch", configured_launch},
                             {"timing", timing}});
}
