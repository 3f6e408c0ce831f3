#include "backends/amd/counter_source.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "backends/amd/counter_packets.hpp"
#include "backends/amd/installation.hpp"
#include "backends/amd/meter.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

namespace warpwave::amd {
namespace {

using counters::DefinitionText;
using counters::Event;
using counters::Refusal;
using counters::Use;
using Cause = Refusal::Cause;

DefinitionText installed_definitions() {
    const std::string file = "/share/rocprofiler-sdk/counter_defs.yaml";
    std::string tried;
    for (const std::string& prefix : rocm_prefixes()) {
        if (auto yaml = read_small_file(prefix + file))
            return {.origin = prefix + file, .yaml = std::move(*yaml), .is_vendors = true};
        tried += (tried.empty() ? "" : ", ") + prefix;
    }
    throw Refusal(Cause::no_counters,
                  "AMD's counters are defined in " + file.substr(1) + ", which is not under " +
                      tried +
                      "; install ROCm's rocprofiler-sdk package, or set ROCM_PATH or "
                      "ROCPROFILER_METRICS_PATH");
}

// Each exists where AMD's definitions have what it refers to.
DefinitionText portable_definitions(const std::string& architecture) {
    std::string yaml = "rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n";
    const auto define = [&](const std::string& name, const char* expression, const char* text) {
        yaml += "  - {name: " + name + ", description: '" + text +
                "', definitions: [{architectures: [" + architecture + "], expression: '" +
                expression + "'}]}\n";
    };
    const bool is_rdna = architecture.starts_with("gfx1");
    define("BYTES_READ", "FETCH_SIZE*1024", "Bytes that the L2 cache read from memory");
    define("BYTES_WRITTEN", "WRITE_SIZE*1024", "Bytes that the L2 cache wrote to memory");
    define("INSTRUCTIONS",
           is_rdna ? "reduce(SQ_WAVE32_INSTS,sum)+reduce(SQ_WAVE64_INSTS,sum)"
                   : "reduce(SQ_INSTS,sum)",
           "Instructions issued, once for each wave");
    define("OCCUPANCY", "OccupancyPercent", "Resident waves, in percent of the most that fit");
    if (is_rdna) {
        define("TCC_HIT", "GL2C_HIT", "Hits in the L2 cache");
        define("TCC_MISS", "GL2C_MISS", "Misses in the L2 cache");
    }
    return {"warpwave's portable counters", yaml};
}

// From RDNA 3 on, the default power state stops the clock of some counters, which then read 0.
void require_steady_clocks(const records::Agent& agent) {
    constexpr std::uint64_t gfx11 = 110'000;
    if (agent.kfd->numbers.at("gfx_target_version") < gfx11) return;
    const std::string path = "/sys/class/drm/renderD" +
                             std::to_string(agent.kfd->numbers.at("drm_render_minor")) +
                             "/device/power_dpm_force_performance_level";
    if (!read_small_file(path).value_or("").starts_with("auto")) return;
    throw Refusal(Cause::forbidden, "a " + agent.name +
                                        " counts only in a stable power state; as root, write "
                                        "profile_standard to " +
                                        path);
}

// An accumulation sums up the counter before it, so it takes two.
void require_room(const std::string& name, const aql::Block& block, std::span<const Event> events) {
    std::set<std::uint32_t> plain;
    std::map<std::uint32_t, Event::Accumulation> accumulated;
    for (const Event& event : events) {
        if (event.block != name) continue;
        plain.insert(event.number);
        if (event.accumulation == Event::Accumulation::none) continue;
        if (accumulated.emplace(event.number, event.accumulation).first->second !=
            event.accumulation) {
            throw Refusal(Cause::too_many, "one pass cannot accumulate " + event.name +
                                               " in both resolutions; use a pass for each");
        }
    }
    const std::size_t needed = plain.size() + accumulated.size();
    if (needed <= block.counter_count) return;
    throw Refusal(Cause::too_many, "these counters need " + std::to_string(needed) + " of block " +
                                       name + ", which has " + std::to_string(block.counter_count) +
                                       "; spread them over several passes");
}

aql::Event hardware_event(const Event& event, const aql::Block& block, std::uint32_t instance) {
    return {instance, event.number, static_cast<std::uint32_t>(event.accumulation), block.id};
}

std::vector<std::size_t> words_of(const aql::Event& event, std::span<const aql::Sample> samples) {
    std::vector<std::size_t> words;
    for (const aql::Sample& sample : samples) {
        if (sample.event == event) words.push_back(sample.word);
    }
    return words;
}

class Source final : public counters::Source {
  public:
    explicit Source(records::Agent agent) : agent_(std::move(agent)) {}

    std::vector<counters::NativeCounter> native_counters(Use /*use*/) override { return {}; }

    std::optional<counters::NativeCounter> find_unlisted(const std::string& /*name*/) override {
        return std::nullopt;
    }

    std::vector<DefinitionText> definitions() override {
        gpu();  // without the library, no definition would be of use
        DefinitionText portable = portable_definitions(agent_.name);
        if (!environment_variable("ROCPROFILER_METRICS_PATH").empty()) return {portable};
        return {installed_definitions(), portable};
    }

    bool counts_blocks(Use use) override { return use != Use::stream; }

    counters::Shape shape_of(const Event& event) override { return block_of(event).shape; }

    std::unique_ptr<const counters::Setup> compile(std::span<const Event> events,
                                                   Use use) override {
        if (use == Use::stream) refuse_streams();
        require_steady_clocks(agent_);
        std::set<aql::Event> chosen;
        for (const Event& event : events) {
            const aql::Block& block = block_of(event);
            require_room(event.block, block, events);
            for (std::uint32_t instance = 0; instance < block.instance_count; ++instance) {
                chosen.insert(hardware_event(event, block, instance));
            }
        }
        auto setup = std::make_unique<CounterSetup>();
        setup->gpu = &gpu();
        setup->events.assign(chosen.begin(), chosen.end());
        setup->terms = terms_of(events, gpu().samples_of(setup->events));
        return setup;
    }

    std::unique_ptr<counters::Meter> open_meter(
        std::shared_ptr<const counters::Program> program) override {
        const auto gpu_id = static_cast<std::uint32_t>(agent_.kfd->numbers.at("gpu_id"));
        return amd::open_meter(std::move(program), gpu_id);
    }

    std::optional<counters::Intervals> stream_intervals() override { return std::nullopt; }

    std::unique_ptr<counters::Stream> open_stream(
        std::shared_ptr<const counters::Program> /*program*/,
        std::uint64_t /*interval_ns*/) override {
        refuse_streams();
    }

  private:
    [[noreturn]] static void refuse_streams() {
        throw Refusal(Cause::no_counters,
                      "the counters of AMD's GPUs cannot be streamed; count each kernel or the "
                      "whole device");
    }

    const aql::Gpu& gpu() {
        const std::lock_guard lock(mutex_);
        if (!gpu_) gpu_.emplace(agent_);
        return *gpu_;
    }

    const aql::Block& block_of(const Event& event) {
        if (event.accumulation != Event::Accumulation::none && event.block != "SQ") {
            throw Refusal(Cause::bad_definition,
                          "only counters of block SQ can be accumulated, and " + event.name +
                              " is of " + event.block);
        }
        const aql::Gpu& library = gpu();
        const std::lock_guard lock(mutex_);
        if (!blocks_.contains(event.block)) {
            blocks_.emplace(event.block, library.block_named(event.block));
        }
        return blocks_.at(event.block);
    }

    std::vector<CounterSetup::Term> terms_of(std::span<const Event> events,
                                             const std::vector<aql::Sample>& samples) {
        std::vector<CounterSetup::Term> terms;
        std::size_t offset = 0;
        for (const Event& event : events) {
            const aql::Block& block = block_of(event);
            const std::size_t place_count = instance_count(block.shape);
            for (std::uint32_t instance = 0; instance < block.instance_count; ++instance) {
                const auto words = words_of(hardware_event(event, block, instance), samples);
                // Neighbours share a place where the hardware has an axis that the shape lacks.
                const std::size_t sharing = words.size() * block.instance_count / place_count;
                if (sharing == 0 || sharing * place_count != words.size() * block.instance_count ||
                    words.size() % sharing != 0) {
                    throw Refusal(Cause::not_on_agent,
                                  "AMD's aqlprofile gives no value for some instances of " +
                                      event.name + "; leave it out, or try a newer ROCm");
                }
                for (std::size_t index = 0; index < words.size(); ++index) {
                    const std::size_t place = index / sharing * block.instance_count + instance;
                    terms.push_back({words[index], offset + place});
                }
            }
            offset += place_count;
        }
        return terms;
    }

    const records::Agent agent_;
    std::mutex mutex_;
    std::optional<aql::Gpu> gpu_;
    std::map<std::string, aql::Block> blocks_;
};

}  // namespace

void add_counter_source(const records::Agent& agent) {
    counters::add_source(agent.id, *new Source(agent));
}

}  // namespace warpwave::amd
