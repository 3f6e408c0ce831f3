#pragma once

#include <memory>
#include <thread>

#include "tool_api/listener.hpp"
#include "tool_api/payloads.hpp"

// All that the shared cases ask of a runtime. opencl/workload.cpp and amd/workload.cpp define it.
// A call that fails ends the process.

// The simplest traced call. It needs no device.
void ping(size_t count = 1);

inline const std::string ping_enter = api.ping.enter();
inline const std::string ping_exit = api.ping.exit();
inline const std::string ping_record = api.ping.record();

// Keeps work in flight, and with it all that follows in its queue.
struct Gate {
    Action open;
};

struct DeviceMemory {
    uint64_t address;  // as tools see it
    Action release;
};

struct Program {
    Action run;  // launches its kernel, and waits
    Action release;
};

struct Handles;  // the runtime's own, for the cases that only it has

// A device with an in-order queue and a program, whose kernels are increment, spin and stage.
// Making one submits no work.
class Workload {
  public:
    static constexpr size_t kernels_in_program = 3;

    Workload();
    explicit Workload(std::shared_ptr<const Handles> handles) : handles_(std::move(handles)) {}

    // The same device and program, with a queue and a counter of its own.
    Workload with_new_queue() const;

    // These do not wait. Gates are to be opened in the order in which they were made.
    void launch(int count = 1) const;  // each increments the counter
    Gate launch_held() const;
    void launch_slow(int count) const;
    void launch_stage(rocprofiler_dim3_t grid, rocprofiler_dim3_t workgroup,
                      uint32_t local_bytes) const;  // on top of the 800 that it declares
    void write(size_t size_bytes) const;
    Gate write_held(size_t size_bytes) const;
    void read_counter_into(int* place) const;

    // These wait.
    void finish() const;
    int read_counter() const;
    void run_with_event() const;              // which it frees, so that the next may reuse it
    std::vector<Action> ways_to_run() const;  // one launch, with each kind of wait

    void run(int count = 1) const {
        launch(count);
        finish();
    }

    DeviceMemory allocate(size_t size_bytes) const;

    // A further program, whose one kernel has no arguments and is named "first" or "second".
    Program build(const std::string& kernel_name) const;
    void release_program() const;

    // Makes a runtime that does not do so by itself let go of the programs of finished kernels.
    void collect_garbage() const;

    const rocprofiler_agent_t& agent() const;
    const Handles& handles() const { return *handles_; }

  private:
    std::shared_ptr<const Handles> handles_;
};

bool runtime_starts_threads_at_any_time();
bool runtime_can_exit_in_forked_child();

// Whether the runtime is in the middle of its own work during the callback of this name, so that a
// tool can neither allocate there nor wait for the queue.
bool runtime_is_busy_during(const std::string& event_name);

// Returns when all have ended. `work` gets the thread's index.
inline void on_threads(int count, const std::function<void(int)>& work) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
}
