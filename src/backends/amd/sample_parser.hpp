#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "records/code.hpp"
#include "records/events.hpp"

namespace warpwave::amd {

// What ROCr's trap handler writes, for both methods.
struct RawSample {
    std::uint64_t pc;
    std::uint64_t exec_mask;
    std::array<std::uint32_t, 3> workgroup;
    std::uint32_t wave_and_chiplet;
    std::uint32_t hardware_id;
    std::array<std::uint32_t, 3> snapshot;  // SQ_PERF_SNAPSHOT_DATA, 1 and 2, if it is stochastic
    std::uint64_t time;                     // ROCr turns it into ticks of HSA's system clock
    std::uint64_t slot;                     // see slot_of()
};
static_assert(sizeof(RawSample) == 64);

// All that a wave knows of its dispatch: its queue's doorbell, and its packet's place in the ring.
constexpr std::uint64_t slot_of(std::uint64_t doorbell_address, std::uint64_t packet_index,
                                std::uint32_t ring_size) {
    constexpr std::uint64_t doorbell_bytes = 8;
    constexpr std::uint64_t doorbell_count = 1024;
    return doorbell_address / doorbell_bytes % doorbell_count << 32 | packet_index % ring_size;
}

// The architectures whose samples we can read.
enum class SampleLayout : std::uint8_t {
    cdna,  // AMD has not published the bits of its snapshot
    rdna4,
};

// Takes the driver's gfx_target_version.
std::optional<SampleLayout> sample_layout_of(std::uint64_t target_version);

// For the samples of one agent.
class SampleParser {
  public:
    SampleParser(SampleLayout layout, records::SamplingMethod method)
        : layout_(layout), method_(method) {}

    // The offsets are still addresses, and the times are left out.
    std::vector<records::PcSample> parse(std::span<const RawSample> samples);

  private:
    records::PcSample parse(const RawSample& raw) const;

    SampleLayout layout_;
    records::SamplingMethod method_;
    unsigned chiplet_bit_ = 8;
};

}  // namespace warpwave::amd
