#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "backends/amd/hsa.hpp"
#include "backends/amd/sample_parser.hpp"

// ROCr's PC sampling extension, which the headers of ROCm 5 lack.
namespace warpwave::amd {

// Takes the entries of its table, which may be empty.
void use_sampling_table(std::span<void*> entries);

// Why the program's ROCr cannot sample so. Empty if it can, or if none is loaded yet.
std::string obstacle_in_rocr(SampleLayout layout, records::SamplingMethod method);

// A session of ROCr's, which begins stopped. Make only one for an agent until HSA shuts down: in
// the next, ROCr 6.3 can wait for ever on the wrong one of its two buffers. Functions throw an
// Error.
class RocrSampling {
  public:
    struct Batch {
        std::vector<RawSample> samples;
        std::uint64_t lost_count = 0;
    };

    // ROCr's own thread calls `on_batch` when its buffer is full.
    RocrSampling(hsa_agent_t agent, SampleLayout layout, const records::Sampling& plan,
                 std::function<void()> on_batch);
    RocrSampling(const RocrSampling&) = delete;
    RocrSampling& operator=(const RocrSampling&) = delete;
    ~RocrSampling();

    void start() const;
    void stop() const;

    // All that was sampled before the call. It waits for two commands on a queue of ROCr's own.
    Batch flush();

  private:
    using Copy = hsa_status_t(void* source, std::size_t size_bytes, void* destination);

    void receive(std::size_t size_bytes, std::size_t lost_count, Copy* copy, void* source);

    const std::function<void()> on_batch_;
    std::uint64_t handle_ = 0;
    std::mutex mutex_;
    Batch batch_;
};

}  // namespace warpwave::amd
