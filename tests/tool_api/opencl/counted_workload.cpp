#include "tool_api/opencl/counted.hpp"

namespace {

// Two devices, with room for two kernels each even on one core.
const bool pocl_is_set_up = [] {
    setenv("POCL_DEVICES", "pthread pthread", 1);
    setenv("POCL_MAX_PTHREAD_COUNT", std::to_string(worker_count).c_str(), 1);
    return true;
}();

// A CPU device can reach any address.
constexpr const char* waiting_kernel = R"(
    kernel void wait_on_latch(global int* counter, ulong address) {
        global volatile int* arrivals = (global volatile int*)address;
        atomic_inc(counter);
        atomic_inc(arrivals);
        while (arrivals[1] == 0) {}
    })";

}  // namespace

const KnownCounters& known_counters() {
    static const Names all{"task_clock_ns", "page_faults", "context_switches"};
    static const KnownCounters& known =
        *new KnownCounters(is_pocl() ? KnownCounters{.dispatch = all,
                                                     .device = all,
                                                     .stream = all,
                                                     .streams_while_counting = true,
                                                     .lets_kernels_wait = true}
                                     : KnownCounters{});
    return known;
}

struct Latch::Memory {
    std::atomic<int> arrivals{0};
    std::atomic<int> is_open{0};
};

Latch::Latch() : memory_(std::make_unique<Memory>()) {}

Latch::~Latch() {
    open();
    [[maybe_unused]] static Memory* kept = nullptr;
    kept = memory_.release();  // kernels may still be looking
}

void Latch::launch_on(const Workload& workload) {
    static std::mutex mutex;
    static std::map<cl_context, cl_program> programs;
    const Handles& cl = workload.handles();
    std::unique_lock lock(mutex);
    cl_program& program = programs[cl.context];
    if (program == nullptr) program = cl.new_program(waiting_kernel);
    lock.unlock();
    CHECK(launch(cl.queue, kernel_of(program, cl.counter, number(memory_.get()))));
}

void Latch::open() { memory_->is_open = 1; }
void Latch::close() { memory_->is_open = 0; }
int Latch::arrivals() const { return memory_->arrivals; }

std::optional<Workload> workload_on_other_device() {
    if (!is_pocl()) return std::nullopt;
    return Workload(std::make_shared<Handles>(1));
}
