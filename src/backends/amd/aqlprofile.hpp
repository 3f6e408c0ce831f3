#pragma once

#include <compare>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backends/amd/packet.hpp"
#include "records/definitions.hpp"
#include "services/catalogue/shape.hpp"

// AMD's aqlprofile library, which writes the commands that program a GPU's counters. We use its
// second interface (ROCm 6.2 and later): the first needs a running HSA, which a tool's initialize
// function does not have, and can neither accumulate nor tell the dies of a GPU apart.
//
// It keeps nothing for us between calls. Its state is destroyed at exit before our last results
// are read. All functions throw a Refusal.
namespace warpwave::amd::aql {

// One counter of one instance of a block, laid out as the library's.
struct Event {
    std::uint32_t instance = 0;
    std::uint32_t number = 0;
    std::uint32_t accumulation = 0;  // as counters::Event numbers it
    std::uint32_t block = 0;

    auto operator<=>(const Event&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Block {
    std::uint32_t id = 0;
    std::uint32_t instance_count = 0;  // each is programmed by itself, and may give several values
    std::uint32_t counter_count = 0;
    counters::Shape shape;
};

struct Commands {
    Packet start;  // from zero
    Packet read;   // which leaves the counters running, and restarts them after a stop
    Packet stop;
    std::span<const std::uint64_t> output;
};

// What one word of the output holds.
struct Sample {
    std::size_t word = 0;
    Event event;
};

class Gpu {
  public:
    // Loads the library. It starts no runtime.
    explicit Gpu(const records::Agent& agent);

    Block block_named(const std::string& name) const;

    // Gives zeroed memory, which stays the caller's.
    using Allocate = std::function<void*(std::size_t size_bytes)>;
    Commands commands_for(std::span<const Event> events, const Allocate& allocate) const;

    // These hold for all the commands of the same events. Those of one event come in the order of
    // the axes. The library's own numbers for them clash in older versions.
    std::vector<Sample> samples_of(std::span<const Event> events) const;

  private:
    std::string architecture_;
    std::uint64_t handle_ = 0;
};

}  // namespace warpwave::amd::aql
