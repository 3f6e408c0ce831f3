#pragma once

// These come first, so that the payloads have their types.
#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_image.h>

#include <filesystem>

#include "amd/driver/control.hpp"
#include "programs/scenario.hpp"
#include "tool_api/amd/kernel_library.hpp"
#include "tool_api/workload.hpp"

struct Handles {
    hipStream_t stream = nullptr;
    hipModule_t module = nullptr;
    hipFunction_t increment = nullptr;
    void* counter = nullptr;
    void* scratch = nullptr;  // 4,096 bytes on the device
    void* pinned = nullptr;   // and as many on the host
    int device = 0;
};

// Makes a device this thread's for a while. For the first device, it makes no call of HIP's.
class OnDevice {
  public:
    explicit OnDevice(int device);
    OnDevice(const OnDevice&) = delete;
    ~OnDevice();

    static int current();

  private:
    int outer_;
};

constexpr auto compiler_callbacks = ROCPROFILER_CALLBACK_TRACING_HIP_COMPILER_API;
constexpr auto hsa_callbacks = ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API;
constexpr auto hsa_amd_callbacks = ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API;

using HipData = rocprofiler_callback_tracing_hip_api_data_t;
using HsaData = rocprofiler_callback_tracing_hsa_api_data_t;

// The one that holds the test program, and the libraries for its runtime.
std::filesystem::path program_folder();

// The contents of program.co, first.co, second.co or counted.co. They stay for good.
const std::string& code_object(const std::string& name);

// counted.co, loaded once for each device.
hipModule_t counted_program(int device);

const KernelLibrary& load_kernel_library();

// The body of a slow kernel.
inline void spin() {
    for (std::atomic<int> round{0}; round < 200'000;) ++round;
}

hipStream_t new_stream();
int hip_major_version();

// That of a HIP device, found by its place on the PCI bus.
const rocprofiler_agent_t& agent_of_device(int device);

// The host, then the GPUs in HIP's order. Starts HSA.
std::vector<hsa_agent_t> hsa_agents();
hsa_amd_memory_pool_t first_pool_of(hsa_agent_t agent);

// Memory on two agents, and a signal, for a copy that HIP has no part in.
struct HsaCopy {
    static constexpr size_t size_bytes = 1000;

    HsaCopy(hsa_agent_t from_agent, hsa_agent_t to_agent);
    hsa_status_t submit() const;
    void wait() const;

    hsa_agent_t source_agent;
    hsa_agent_t target_agent;
    void* source = nullptr;
    void* target = nullptr;
    hsa_signal_t done{};
};
