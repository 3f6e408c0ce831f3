#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/ids.hpp"
#include "services/catalogue/refusal.hpp"
#include "services/catalogue/shape.hpp"

// What a back end can count on an agent. Every function may throw a Refusal, and any thread may
// call it, also from inside a tool's callback.
namespace warpwave::counters {

enum class Use : std::uint8_t {
    dispatch,  // for one kernel
    device,    // for the whole agent, since a start
    stream,    // for the whole agent, in each interval
};

// Something that the hardware counts.
struct Event {
    enum class Accumulation : std::uint8_t { none, low_resolution, high_resolution };

    std::string name;
    std::string block;
    std::uint32_t number = 0;  // within the block, where a definition gives one
    Accumulation accumulation{};

    auto operator<=>(const Event&) const = default;  // NOLINT(modernize-use-nullptr)
};

// A counter that the back end knows without a definition.
struct NativeCounter {
    std::string name;
    std::string description;
    std::string block;
};

struct DefinitionText {
    std::string origin;  // a path, or what to call it in messages
    std::string yaml;
    bool is_vendors = false;  // so a user's own counter_defs.yaml replaces it
};

// A back end's own form of a list of events.
struct Setup {
    virtual ~Setup() = default;

    std::uint32_t pass_count = 1;  // how often a kernel must run for all the values
};

class Source;

// Events that are counted together.
struct Program {
    AgentId agent{};
    Source* source = nullptr;
    std::vector<Event> events;         // sorted, each once
    std::vector<std::size_t> offsets;  // of each event's first instance in a Reading, then its size
    std::unique_ptr<const Setup> setup;
};

// Every instance of every event of a program.
using Reading = std::vector<double>;

// Counts from its creation to its destruction. One thread at a time uses it.
class Meter {
  public:
    virtual ~Meter() = default;

    // The totals so far.
    virtual Reading read() = 0;
};

struct Sample {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    Reading reading;  // of this interval alone
    bool follows_loss = false;
};

// Samples from its creation. One thread at a time uses it.
class Stream {
  public:
    virtual ~Stream() = default;

    // Those that are new since the last call.
    virtual std::vector<Sample> take() = 0;

    // The rest, up to and including this moment. It is the last call.
    virtual std::vector<Sample> finish() = 0;
};

struct Intervals {
    std::uint64_t shortest_ns = 0;
    std::uint64_t usual_ns = 0;
    std::uint64_t longest_ns = 0;
};

// Never destroyed.
class Source {
  public:
    virtual ~Source() = default;

    // Those to list.
    virtual std::vector<NativeCounter> native_counters(Use use) = 0;

    // One that is not listed, such as another roll-up of one that is. Throws if there is more to
    // say than that it is unknown, as of a counter that this machine lacks or forbids.
    virtual std::optional<NativeCounter> find_unlisted(const std::string& name) = 0;

    // The vendor's definitions and our portable ones. A definition that these give for the agent's
    // architecture, or for none, counts if all that it refers to exists.
    virtual std::vector<DefinitionText> definitions() = 0;

    // Whether a definition's block and event can be counted so.
    virtual bool counts_blocks(Use use) = 0;

    // Whether a kernel's later runs no longer show it, although memory is restored.
    virtual bool needs_first_run(const Event& /*event*/) { return false; }

    virtual Shape shape_of(const Event& event) = 0;
    virtual std::unique_ptr<const Setup> compile(std::span<const Event> events, Use use) = 0;

    virtual std::unique_ptr<Meter> open_meter(std::shared_ptr<const Program> program) = 0;

    // Whether it can count a kernel with a program for Use::device, and is quicker so.
    virtual bool samples_kernels() { return false; }

    // Nothing if the agent cannot stream.
    virtual std::optional<Intervals> stream_intervals() = 0;
    virtual std::unique_ptr<Stream> open_stream(std::shared_ptr<const Program> program,
                                                std::uint64_t interval_ns) = 0;
};

// Call it as the agent is defined. It asks nothing of the source yet, and the first one stays.
void add_source(AgentId agent, Source& source);

// Throws if the agent has none.
Source& source_of(AgentId agent);

}  // namespace warpwave::counters
