#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>

#include "control.hpp"

namespace stand_in {

// The bodies that the program has given its kernels, and the dispatches that it holds.
class ProgramKernels final : public Control {
  public:
    // The held dispatches of a kernel are numbered from one. Zero was never held.
    using Ticket = uint64_t;

    Ticket start(const std::string& kernel, const std::byte* arguments);
    bool is_held(const std::string& kernel, Ticket ticket);
    bool run(const std::string& kernel, const std::byte* arguments);  // true if it has ended
    void note_full_queue();
    std::vector<Wave> last_waves_of(const std::string& kernel);

    void set_body(const char* kernel, Body body) override;
    void set_start(const char* kernel, Body body) override;
    bool counters_are_running(uint32_t gpu_id) override;
    void* host_pointer(uint64_t device_address) override;
    void hold(const char* kernel) override;
    void wait_until_held(const char* kernel, size_t count) override;
    void release_one(const char* kernel) override;
    void release_all(const char* kernel) override;
    void wait_until_a_queue_is_full() override;
    void sample_at_end(const char* kernel, const Wave* waves, size_t count) override;
    void sample_now(const Wave* waves, size_t count) override;
    bool sampling_is_running(uint32_t gpu_id) override;

  private:
    struct Kernel {
        Body start{};
        Body body{};
        std::vector<Wave> last_waves;
        bool holds = false;
        Ticket last_held = 0;
        Ticket last_released = 0;
    };

    std::mutex mutex_;
    std::condition_variable one_was_held_;
    std::map<std::string, Kernel> kernels_;
    std::atomic_flag has_had_full_queue_;
};

ProgramKernels& program_kernels();

}  // namespace stand_in
