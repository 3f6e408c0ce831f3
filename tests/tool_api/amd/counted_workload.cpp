#include "tool_api/counting/counted_workload.hpp"

#include <array>

#include "tool_api/amd/handles.hpp"

namespace {

struct LatchState {
    std::atomic<int> arrivals{0};
    std::atomic<int> is_open{0};
};

LatchState& state_at(uint64_t address) {
    return *reinterpret_cast<LatchState*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void arrive(int* counter, uint64_t latch) {
    ++*counter;
    ++state_at(latch).arrivals;
}

bool may_leave(int* /*counter*/, uint64_t latch) { return state_at(latch).is_open != 0; }

}  // namespace

const KnownCounters& known_counters() {
    static const auto& known = *new KnownCounters{
        .dispatch = {"SQ_WAVES", "TCC_HIT", "TA_TA_BUSY"},
        .device = {"SQ_WAVES", "GRBM_GUI_ACTIVE"},
        .too_many = {"TCC_HIT", "TCC_MISS", "TCC_REQ", "TCC_EA_RDREQ", "TCC_EA_WRREQ"},
        .exact = "SQ_WAVES",
        .lets_kernels_wait = true};
    return known;
}

struct Latch::Memory {
    LatchState& state = *new LatchState;  // a kernel may look at it after the latch has gone
};

Latch::Latch() : memory_(std::make_unique<Memory>()) {
    stand_in::set_start("wait_at_latch", arrive);
    stand_in::set_body("wait_at_latch", may_leave);
}

Latch::~Latch() { open(); }

void Latch::launch_on(const Workload& workload) {
    const Handles& hip = workload.handles();
    const OnDevice device(hip.device);
    hipFunction_t kernel = nullptr;
    CHECK(hipModuleGetFunction(&kernel, counted_program(hip.device), "wait_at_latch"));
    void* counter = hip.counter;
    auto latch = reinterpret_cast<uint64_t>(&memory_->state);
    std::array<void*, 2> arguments{&counter, &latch};
    CHECK(
        hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, hip.stream, arguments.data(), nullptr));
}

void Latch::open() { memory_->state.is_open = 1; }
void Latch::close() { memory_->state.is_open = 0; }
int Latch::arrivals() const { return memory_->state.arrivals; }

std::optional<Workload> workload_on_other_device() {
    const OnDevice device(1);
    return Workload();
}
