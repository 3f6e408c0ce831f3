#include "services/catalogue/catalogue.hpp"

#include <algorithm>

#include "base/spelling.hpp"
#include "runtime/definitions.hpp"
#include "services/catalogue/config.hpp"
#include "services/catalogue/definition_check.hpp"
#include "services/catalogue/resolver.hpp"

namespace warpwave::counters {
namespace {

using Cause = Refusal::Cause;

// An instance id is the counter's id, above the instance's index.
constexpr int index_bits = 48;

records::Agent describe_agent(AgentId agent) {
    for (records::Agent& known : runtime::defined_agents()) {
        if (known.id == agent) return std::move(known);
    }
    throw Refusal(Cause::unknown_agent, "no agent has the id " + std::to_string(number(agent)));
}

std::vector<std::string> users_problems(const Vocabulary& vocabulary) {
    constexpr std::size_t max_problems = 10;
    Resolver resolver(vocabulary);
    std::vector<std::string> problems;
    for (const std::string_view name : vocabulary.defined_names()) {
        if (!vocabulary.definitions_of(name).front()->is_users) continue;
        try {
            resolver.resolve(std::string(name));
        } catch (const Refusal& refusal) {
            if (is_passing(refusal)) break;
            if (problems.size() == max_problems) {
                problems.push_back("more definitions cannot be used on " +
                                   vocabulary.architecture());
                break;
            }
            if (std::ranges::count(problems, refusal.what()) == 0)
                problems.emplace_back(refusal.what());
        }
    }
    return problems;
}

// Finds out which formulas need only events that serve one use.
class UseFilter {
  public:
    UseFilter(const Vocabulary& vocabulary, Use use) : vocabulary_(vocabulary), use_(use) {}

    bool admits(const Formula& formula) {
        if (const auto known = answers_.find(&formula); known != answers_.end())
            return known->second;
        return answers_[&formula] = std::ranges::all_of(formula.steps, [this](const Step& step) {
                   if (const auto* event = std::get_if<Event>(&step.what)) return admits(*event);
                   const auto* used = std::get_if<const Formula*>(&step.what);
                   return used == nullptr || admits(**used);
               });
    }

    bool has_met_events() const { return has_met_events_; }

  private:
    bool admits(const Event& event) {
        const bool serves_use = serves(event);
        has_met_events_ = has_met_events_ || serves_use;
        return serves_use;
    }

    bool serves(const Event& event) const {
        if (!vocabulary_.definitions_of(event.name).empty()) {
            return vocabulary_.source().counts_blocks(use_);
        }
        if (vocabulary_.natives(use_).contains(event.name)) return true;
        try {
            return program_for(vocabulary_.agent(), {event}, use_, Passes::any) != nullptr;
        } catch (const Refusal& refusal) {
            return is_passing(refusal);
        }
    }

    const Vocabulary& vocabulary_;
    Use use_;
    std::map<const Formula*, bool> answers_;
    bool has_met_events_ = false;
};

}  // namespace

void add_source(AgentId agent, Source& source) {
    const LockedState state;
    Source*& known = state->agents[agent].source;
    if (known == nullptr) known = &source;
}

Source& source_of(AgentId agent) {
    if (const LockedState state; state->agents.contains(agent)) return *state->agents[agent].source;
    const std::string name = agent == AgentId::host ? "the host" : describe_agent(agent).name;
    throw Refusal(Cause::no_counters,
                  name +
                      " has no counters; warpwave counts on NVIDIA GPUs through CUDA, on AMD GPUs "
                      "through HSA with aqlprofile, and on OpenCL's CPU devices");
}

const Vocabulary& vocabulary_of(AgentId agent) {
    Source& source = source_of(agent);
    const Loaded* loaded = nullptr;
    {
        const LockedState state;
        if (const auto& known = state->agents[agent].vocabulary) return *known;
        state->is_in_use = true;
        loaded = &state->loaded;
    }
    auto made = std::make_unique<const Vocabulary>(describe_agent(agent), source, *loaded);
    const Vocabulary& vocabulary = *made;
    {
        const LockedState state;
        auto& known = state->agents[agent].vocabulary;
        if (known) return *known;
        known = std::move(made);
    }
    for (const std::string& problem : users_problems(vocabulary)) runtime::warn(problem);
    return vocabulary;
}

std::vector<const Counter*> counters_of(AgentId agent, Use use) {
    const Vocabulary& vocabulary = vocabulary_of(agent);
    std::vector<std::string_view> names = vocabulary.defined_names();
    for (const auto& [name, native] : vocabulary.natives(use)) names.emplace_back(name);
    for (const auto& [name, value] : vocabulary.constants()) names.emplace_back(name);
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());

    Resolver resolver(vocabulary, Resolver::Suggestions::none);
    UseFilter filter(vocabulary, use);
    std::vector<const Counter*> counters;
    for (const std::string_view name : names) {
        const Formula* formula = resolver.try_resolve(std::string(name));
        if (formula != nullptr && filter.admits(*formula)) counters.push_back(formula->counter);
    }
    if (filter.has_met_events()) return counters;
    if (!vocabulary.unread().empty()) throw Refusal(Cause::no_counters, vocabulary.unread());
    return {};
}

const Counter& counter_named(AgentId agent, std::string_view name) {
    return *Resolver(vocabulary_of(agent)).resolve(std::string(name)).counter;
}

const Counter* find_counter(std::uint64_t id) {
    const LockedState state;
    return id >= 1 && id <= state->counters.size() ? &state->counters[id - 1] : nullptr;
}

const Counter& create_counter(AgentId agent, std::string_view name, std::string_view expression,
                              std::string_view description) {
    const Vocabulary& vocabulary = vocabulary_of(agent);
    check_name(name);
    const Definition definition{.name = std::string(name),
                                .description = std::string(description),
                                .architectures = {vocabulary.architecture()},
                                .expression = std::string(expression),
                                .is_users = true};
    if (Resolver(vocabulary, Resolver::Suggestions::none).try_resolve(definition.name) == nullptr) {
        Resolver(vocabulary).check(definition);
        const bool is_first =
            LockedState()->created[vocabulary.architecture()].emplace(name, definition).second;
        if (is_first) return counter_named(agent, name);
    }
    throw Refusal(Cause::name_taken, vocabulary.architecture() + " already has a counter " +
                                         in_quotes(name) + "; choose another name");
}

void load_definitions(const DefinitionText& text, Loading loading) {
    std::vector<Definition> definitions = read_definitions(text);
    check_without_agent(definitions);
    const LockedState state;
    if (state->is_in_use) {
        throw Refusal(Cause::failed,
                      text.origin + ": definitions must be loaded before any counter is looked up");
    }
    auto& [replacement, additions] = state->loaded;
    if (loading == Loading::replace) {
        replacement = std::move(definitions);
    } else {
        additions.insert(additions.begin(), definitions.begin(), definitions.end());
    }
}

std::uint64_t instance_id(const Counter& counter, std::size_t index) {
    return std::uint64_t{counter.id} << index_bits | index;
}

Instance decode_instance(std::uint64_t id) {
    return {static_cast<std::uint16_t>(id >> index_bits),
            id & ((std::uint64_t{1} << index_bits) - 1)};
}

}  // namespace warpwave::counters
