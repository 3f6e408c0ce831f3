#include "sampling.hpp"

#include <hsa/amd_hsa_signal.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "support.hpp"

namespace stand_in {
namespace {

struct Settings {
    uint64_t interval, min_interval, max_interval, needs_power_of_two;
    uint32_t method, unit;
};

constexpr Settings host_trap{0, 1, UINT64_MAX, 0, 1, 0};
constexpr Settings stochastic{0, 256, uint64_t{1} << 31, 1, 2, 1};
constexpr Settings of_other_process{500, 0, 0, 0, 1, 0};

// The start of ROCr's memory for the trap handler. Two buffers of samples follow.
struct Buffers {
    uint64_t entry_count;  // its top bit says which buffer is in use
    uint32_t capacity;
    alignas(16) struct {
        uint32_t written_count;
        uint32_t watermark;
        uint64_t signal;
    } halves[2];
    uint8_t reserved[16];
};

struct Sample {
    uint64_t pc, exec_mask;
    std::array<uint32_t, 3> workgroup;
    uint32_t wave_and_chiplet, hardware_id;
    std::array<uint32_t, 3> snapshot;
    uint64_t ticks;
    uint32_t ring_slot, doorbell;
};

}  // namespace

struct Sampling::Request {
    enum Operation : uint32_t { query, create, destroy, start, stop };

    Settings* settings;
    uint32_t settings_count;
    Operation operation;
    uint32_t gpu_id, session, wants_all, version;
};

int Sampling::control(void* arguments) {
    auto& request = *static_cast<Request*>(arguments);
    Sampling& gpu = sampling_of(request.gpu_id);
    const std::lock_guard lock(gpu.mutex_);
    return gpu.answer(request);
}

// KFD_STAND_IN_SAMPLING chooses what is in the way.
int Sampling::answer(Request& request) {
    const char* const variable = std::getenv("KFD_STAND_IN_SAMPLING");
    const std::string_view obstacle = variable != nullptr ? variable : "";
    if (obstacle == "old_driver") return EINVAL;
    if (obstacle == "debugger") return EBUSY;
    const bool is_shared = obstacle == "other_process";
    switch (request.operation) {
        case Request::query:
            if (request.settings_count < 2) return ENOSPC;
            request.version = 1 << 16 | 1;
            request.settings_count = is_shared && request.wants_all == 0 ? 1 : 2;
            request.settings[0] = request.settings_count == 1 ? of_other_process : host_trap;
            request.settings[1] = stochastic;
            return 0;
        case Request::create:
            if (request.settings->method != host_trap.method) fault("cannot sample by method", 2);
            if (is_shared && request.settings->interval != of_other_process.interval) return EEXIST;
            if (has_session_) fault("a session was left behind on GPU", request.gpu_id);
            request.session = 1;
            has_session_ = true;
            return 0;
        case Request::destroy:
            if (is_running_) return EBUSY;
            has_session_ = false;
            return 0;
        default:
            if (!has_session_) return EINVAL;
            if (is_running_ == (request.operation == Request::start)) return EALREADY;
            is_running_ = !is_running_;
            return 0;
    }
}

void Sampling::set_trap_data(uint64_t address) {
    const std::lock_guard lock(mutex_);
    trap_data_ = address;
}

bool Sampling::is_running() {
    const std::lock_guard lock(mutex_);
    return is_running_;
}

void Sampling::trap(Memory& memory, Events& events, const WaveOrigin& origin, const Wave& wave) {
    const std::lock_guard lock(mutex_);
    if (!is_running_) return;
    const uint64_t address = memory.at<uint64_t>(trap_data_);
    auto& buffers = memory.at<Buffers>(address);
    const uint64_t half = buffers.entry_count >> 63;
    const uint64_t entry = buffers.entry_count++ & INT64_MAX;
    if (entry >= buffers.capacity) return;
    memory.at<Sample>(address + sizeof buffers +
                      (half * buffers.capacity + entry) * sizeof(Sample)) = {
        wave.address != 0 ? wave.address : origin.entry_address + wave.offset,
        wave.exec_mask,
        origin.workgroup,
        wave.wave_and_chiplet,
        wave.hardware_id,
        wave.snapshot,
        gpu_ticks(),
        origin.ring_slot,
        origin.doorbell + wave.doorbell_offset};
    auto& [written_count, watermark, signal_handle] = buffers.halves[half];
    if (written_count++ != watermark) return;
    auto& signal = memory.at<amd_signal_t>(signal_handle);
    store(signal.value, int64_t{0});
    if (signal.event_mailbox_ptr != 0) events.set(signal.event_id);
}

Sampling& sampling_of(uint32_t gpu_id) {
    static auto& mutex = *new std::mutex;
    static auto& by_gpu = *new std::map<uint32_t, Sampling>;
    const std::lock_guard lock(mutex);
    return by_gpu[gpu_id];
}

}  // namespace stand_in
