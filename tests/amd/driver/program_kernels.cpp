#include "program_kernels.hpp"

#include "counters.hpp"
#include "driver.hpp"
#include "sampling.hpp"

namespace stand_in {

ProgramKernels::Ticket ProgramKernels::start(const std::string& kernel,
                                             const std::byte* arguments) {
    const std::lock_guard lock(mutex_);
    Kernel& state = kernels_[kernel];
    if (state.start.call != nullptr) state.start.call(state.start.function, arguments);
    if (!state.holds) return 0;
    one_was_held_.notify_all();
    return ++state.last_held;
}

bool ProgramKernels::is_held(const std::string& kernel, Ticket ticket) {
    const std::lock_guard lock(mutex_);
    return ticket > kernels_[kernel].last_released;
}

bool ProgramKernels::run(const std::string& kernel, const std::byte* arguments) {
    std::unique_lock lock(mutex_);
    const Body body = kernels_[kernel].body;
    lock.unlock();
    return body.call == nullptr || body.call(body.function, arguments);
}

void ProgramKernels::note_full_queue() {
    if (!has_had_full_queue_.test_and_set()) has_had_full_queue_.notify_all();
}

void ProgramKernels::wait_until_a_queue_is_full() { has_had_full_queue_.wait(false); }

void ProgramKernels::set_body(const char* kernel, Body body) {
    const std::lock_guard lock(mutex_);
    kernels_[kernel].body = body;
}

void ProgramKernels::set_start(const char* kernel, Body body) {
    const std::lock_guard lock(mutex_);
    kernels_[kernel].start = body;
}

bool ProgramKernels::counters_are_running(uint32_t gpu_id) {
    return counters_of(gpu_id).is_running();
}

std::vector<Wave> ProgramKernels::last_waves_of(const std::string& kernel) {
    const std::lock_guard lock(mutex_);
    return kernels_[kernel].last_waves;
}

void ProgramKernels::sample_at_end(const char* kernel, const Wave* waves, size_t count) {
    const std::lock_guard lock(mutex_);
    kernels_[kernel].last_waves.assign(waves, waves + count);
}

void ProgramKernels::sample_now(const Wave* waves, size_t count) {
    Driver::of_this_process().scheduler().sample({waves, count});
}

bool ProgramKernels::sampling_is_running(uint32_t gpu_id) {
    return sampling_of(gpu_id).is_running();
}

void* ProgramKernels::host_pointer(uint64_t device_address) {
    return Driver::of_this_process().memory().bytes(device_address, 1);
}

void ProgramKernels::hold(const char* kernel) {
    const std::lock_guard lock(mutex_);
    kernels_[kernel].holds = true;
}

void ProgramKernels::wait_until_held(const char* kernel, size_t count) {
    std::unique_lock lock(mutex_);
    const Kernel& state = kernels_[kernel];
    one_was_held_.wait(lock, [&] { return state.last_held - state.last_released >= count; });
}

void ProgramKernels::release_one(const char* kernel) {
    std::unique_lock lock(mutex_);
    Kernel& state = kernels_[kernel];
    one_was_held_.wait(lock, [&] { return state.last_held > state.last_released; });
    ++state.last_released;
}

void ProgramKernels::release_all(const char* kernel) {
    const std::lock_guard lock(mutex_);
    Kernel& state = kernels_[kernel];
    state.holds = false;
    state.last_released = state.last_held;
}

ProgramKernels& program_kernels() {
    static auto* const kernels = new ProgramKernels;  // queues run until the process is gone
    return *kernels;
}

}  // namespace stand_in

extern "C" stand_in::Control* kfd_stand_in_control() { return &stand_in::program_kernels(); }
