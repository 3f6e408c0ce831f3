#pragma once

#include <atomic>
#include <map>
#include <set>

#include "runtime/definitions.hpp"
#include "services/catalogue/config.hpp"

namespace warpwave::testing {

using namespace counters;

// A device for the catalogue to describe. Set it up before asking about it.
class FakeSource : public Source {
  public:
    // Sources are never destroyed. Each has an architecture of its own, unless the agent names one.
    static FakeSource& make(records::Agent agent = {.compute_units = 6}) {
        static std::atomic<int> count;
        if (agent.name.empty()) agent.name = "chip" + std::to_string(++count);
        agent.type = records::AgentType::gpu;
        auto* source = new FakeSource;
        source->architecture = agent.name;
        source->agent = runtime::define_agent(agent);
        add_source(source->agent, *source);
        return *source;
    }

    std::vector<NativeCounter> native_counters(Use use) override {
        runtime::defined_agents();
        find_counter(1);  // these would hang if the catalogue held a lock
        std::vector<NativeCounter> listed;
        for (const std::string& name : natives[use]) listed.push_back({name, "of " + name, "UNIT"});
        return listed;
    }

    std::optional<NativeCounter> find_unlisted(const std::string& name) override {
        if (name == "secret") throw Refusal(Refusal::Cause::forbidden, "ask for permission");
        if (name.ends_with(".avg")) return NativeCounter{name};
        return std::nullopt;
    }

    std::vector<DefinitionText> definitions() override { return texts; }
    bool counts_blocks(Use use) override { return has_blocks && use != Use::stream; }

    Shape shape_of(const Event& event) override {
        if (!is_started) throw Refusal(Refusal::Cause::runtime_not_started, "not yet");
        const auto found = shapes.find(shapes.contains(event.name) ? event.name : event.block);
        return found != shapes.end() ? found->second : single_value();
    }

    // Three events fit a pass, and unlisted ones serve only dispatches.
    std::unique_ptr<const counters::Setup> compile(std::span<const Event> events,
                                                   Use use) override {
        if (events[0].name.ends_with(".avg") && use != Use::dispatch) {
            throw Refusal(Refusal::Cause::not_on_agent, "only for dispatches");
        }
        auto setup = std::make_unique<counters::Setup>();
        setup->pass_count = static_cast<std::uint32_t>(events.size() + 2) / 3;
        return setup;
    }

    std::unique_ptr<Meter> open_meter(std::shared_ptr<const Program>) override { return nullptr; }
    std::optional<Intervals> stream_intervals() override { return std::nullopt; }
    std::unique_ptr<Stream> open_stream(std::shared_ptr<const Program>, std::uint64_t) override {
        return nullptr;
    }

    const Counter& named(std::string_view name) const { return counter_named(agent, name); }

    const Counter& derive(const std::string& expression) {
        return create_counter(agent, "derived" + std::to_string(++derived_count), expression, "");
    }

    // Its values when the events have the given ones.
    std::vector<double> evaluate(const Counter& counter,
                                 const std::map<std::string, Reading>& given) const {
        const Config config(agent, {&counter});
        const auto program = program_for(agent, config.events(), Use::dispatch, Passes::any);
        Reading reading;
        for (const Event& event : program->events) {
            reading.insert(reading.end(), given.at(event.name).begin(), given.at(event.name).end());
        }
        std::vector<double> values;
        for (const Value& each : config.evaluate(*program, reading)) values.push_back(each.value);
        return values;
    }

    AgentId agent{};
    std::string architecture;
    std::map<Use, std::set<std::string>> natives{{Use::dispatch, {"grid", "row", "one.sum"}},
                                                 {Use::device, {"row", "power"}},
                                                 {Use::stream, {}}};
    std::map<std::string, Shape> shapes{{"grid", {{Axis::xcc, 2}, {Axis::instance, 3}}},
                                        {"row", {{Axis::instance, 3}}}};  // by name or block
    std::vector<DefinitionText> texts;
    bool has_blocks = true;
    bool is_started = true;
    int derived_count = 0;
};

// The message of the refusal that `request` ends in, if it has this cause.
std::string refusal(Refusal::Cause cause, const auto& request) {
    try {
        request();
    } catch (const Refusal& refused) {
        return refused.cause() == cause ? refused.what() : "another cause";
    }
    return "no refusal";
}

#define EXPECT_REFUSED(request, cause, text) \
    EXPECT_THAT(refusal(Refusal::Cause::cause, [&] { request; }), ::testing::HasSubstr(text))

// Each of `counters` is a name and its definitions, and has one line, from line 3 on.
inline std::string definitions_yaml(const std::vector<std::array<std::string, 2>>& counters) {
    std::string yaml = "rocprofiler-sdk:\n  counters:\n";
    for (const auto& [name, ways] : counters) {
        yaml.append("  - {name: ").append(name);
        yaml.append(", definitions: [").append(ways).append("]}\n");
    }
    return yaml;
}

}  // namespace warpwave::testing
