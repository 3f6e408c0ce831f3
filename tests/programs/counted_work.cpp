// counted_work STEP...: launches kernels as the steps say, and prints what they have added up.
// A step is a word of `steps` below, perhaps with =ARGUMENT, or a kernel's name, perhaps with
// =COUNT. Nothing waits unless a step says so.
#include <rocprofiler-sdk-roctx/roctx.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <iostream>

#include "programs/opencl_device.hpp"

namespace {

using Text = const std::string&;

constexpr const char* source = R"(
    kernel void alpha(global int* sum) { atomic_inc(sum); }
    kernel void alpha_two(global int* sum) { atomic_inc(sum); }
    kernel void beta(global int* sum) { atomic_inc(sum); }
    kernel void _Z5gammaPif(global int* sum) { atomic_inc(sum); }
    kernel void touch(global char* pages, int count) {
        for (int page = 0; page < count; ++page) pages[page * 4096] = 1;
    }
    kernel void spin(global volatile int* sum) {
        for (int round = 0; round < 20000000; ++round) sum[1] += 1;
    }
    kernel void meet(global volatile int* arrivals) {
        atomic_inc(arrivals);
        while (atomic_add(arrivals, 0) < 2) {}
    })";

// What is made on one device, at its first use.
struct Target {
    explicit Target(cl_uint index) {
        const Device first;
        std::array<cl_device_id, 8> ids{};
        CHECK(clGetDeviceIDs(first.platform, CL_DEVICE_TYPE_ALL, ids.size(), ids.data(), nullptr));
        id = ids.at(index);
        context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueue(context, id, 0, nullptr);
        const char* text = source;
        program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
        CHECK(clBuildProgram(program, 1, &id, "", nullptr, nullptr));
        sum = new_zeros();
    }

    cl_mem new_zeros() const {
        std::array<cl_int, 2> zeros{};
        return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros.data(), nullptr);
    }

    cl_kernel new_kernel(Text name, cl_mem buffer) const {
        cl_kernel kernel = clCreateKernel(program, name.c_str(), nullptr);
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
        return kernel;
    }

    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_mem sum;
};

std::map<cl_uint, Target> targets;
cl_uint device_index = 0;
size_t width = 1;
cl_event gate = nullptr;

Target& target() { return targets.try_emplace(device_index, device_index).first->second; }

void launch_named(Text name, int count) {
    cl_kernel kernel = target().new_kernel(name, target().sum);
    const size_t one = 1;
    for (int index = 0; index < count; ++index) {
        CHECK(clEnqueueNDRangeKernel(target().queue, kernel, 1, nullptr, &width, &one,
                                     gate != nullptr ? 1 : 0, gate != nullptr ? &gate : nullptr,
                                     nullptr));
    }
}

void touch_fresh_pages(Text count_text) {
    const cl_int count = std::stoi(count_text);
    const size_t size = count * size_t{4096};
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    cl_kernel kernel = target().new_kernel(
        "touch", clCreateBuffer(target().context, CL_MEM_USE_HOST_PTR, size, pages, nullptr));
    CHECK(clSetKernelArg(kernel, 1, sizeof count, &count));
    CHECK(launch(target().queue, kernel));
}

// Each of two kernels runs until the other has begun. PoCL keeps kernels apart that share a buffer.
void meet(Text /*unused*/) {
    alignas(4096) static cl_int arrivals = 0;
    const std::array queues{target().queue,
                            clCreateCommandQueue(target().context, target().id, 0, nullptr)};
    for (cl_command_queue queue : queues) {
        cl_mem shared = clCreateBuffer(target().context, CL_MEM_USE_HOST_PTR, sizeof arrivals,
                                       &arrivals, nullptr);
        CHECK(launch(queue, target().new_kernel("meet", shared)));
        CHECK(clFlush(queue));
    }
    for (cl_command_queue queue : queues) CHECK(clFinish(queue));
}

// The child takes the remaining steps first, and then the parent does.
void fork_and_wait(Text /*unused*/) {
    const pid_t child = fork();
    int status = 0;
    if (child != 0) REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void take_step(Text step);

void take_steps_from_input(Text /*unused*/) {
    for (std::string step; std::cin >> step;) take_step(step);
}

void take_step(Text step) {
    static const std::map<std::string, std::function<void(Text)>> steps{
        {"device", [](Text index) { device_index = std::stoi(index); }},
        {"width", [](Text items) { width = std::stoi(items); }},
        {"pause", [](Text) { roctxProfilerPause(0); }},
        {"resume", [](Text) { roctxProfilerResume(0); }},
        {"push", [](Text message) { roctxRangePushA(message.c_str()); }},
        {"pop", [](Text) { roctxRangePop(); }},
        {"hold", [](Text) { gate = clCreateUserEvent(target().context, nullptr); }},
        {"release", [](Text) { CHECK(clSetUserEventStatus(gate, CL_COMPLETE)); }},
        {"finish", [](Text) { CHECK(clFinish(target().queue)); }},
        {"kill", [](Text) { raise(SIGKILL); }},
        {"exit", [](Text status) { std::exit(std::stoi(status)); }},
        {"touch", touch_fresh_pages},
        {"meet", meet},
        {"fork", fork_and_wait},
        {"input", take_steps_from_input},
    };
    const std::string word = step.substr(0, step.find('='));
    const std::string argument = word == step ? "1" : step.substr(word.size() + 1);
    steps.contains(word) ? steps.at(word)(argument) : launch_named(word, std::stoi(argument));
}

}  // namespace

int main(int argc, char** argv) {
    for (int index = 1; index < argc; ++index) take_step(argv[index]);
    cl_int total = 0;
    for (const auto& [index, used] : targets) {
        cl_int sum = 0;
        CHECK(clEnqueueReadBuffer(used.queue, used.sum, CL_TRUE, 0, sizeof sum, &sum, 0, nullptr,
                                  nullptr));
        total += sum;
    }
    std::printf("total %d\n", total);
}
