#include "services/catalogue/config.hpp"

#include <algorithm>
#include <set>

#include "base/overloaded.hpp"
#include "base/spelling.hpp"
#include "services/catalogue/resolver.hpp"

namespace warpwave::counters {
namespace {

using Cause = Refusal::Cause;

constexpr std::size_t max_recent_programs = 64;

void sort_each_once(std::vector<Event>& events) {
    std::ranges::sort(events);
    events.erase(std::unique(events.begin(), events.end()), events.end());
}

void collect_events(const Formula& formula, std::set<const Formula*>& seen,
                    std::vector<Event>& events) {
    if (!seen.insert(&formula).second) return;
    for (const Step& step : formula.steps) {
        if (const auto* event = std::get_if<Event>(&step.what)) events.push_back(*event);
        if (const auto* used = std::get_if<const Formula*>(&step.what)) {
            collect_events(**used, seen, events);
        }
    }
}

// Computes each formula once, however many refer to it.
class Evaluation {
  public:
    Evaluation(const Program& program, const Reading& reading)
        : program_(program), reading_(reading) {}

    const Values& values_of(const Formula& formula) {
        if (const auto known = results_.find(&formula); known != results_.end())
            return known->second;
        std::vector<Values> stack;
        const Step* previous = formula.steps.data();
        const auto run =
            Overloaded{[&](double value) { stack.push_back({value}); },
                       [&](const Event& event) { stack.push_back(values_of(event)); },
                       [&](const Formula* used) { stack.push_back(values_of(*used)); },
                       [&](Arithmetic arithmetic) {
                           const Values right = std::move(stack.back());
                           stack.pop_back();
                           stack.back() = counters::apply(arithmetic, stack.back(), right);
                       },
                       [&](const auto& unary) {
                           stack.back() = counters::apply(unary, previous->shape, stack.back());
                       }};
        for (const Step& step : formula.steps) {
            std::visit(run, step.what);
            previous = &step;
            if (stack.back().size() != instance_count(step.shape)) {
                throw Refusal(Cause::failed, "the number of instances of " +
                                                 in_quotes(formula.counter->name) + " has changed");
            }
        }
        return results_[&formula] = std::move(stack.back());
    }

  private:
    Values values_of(const Event& event) const {
        const auto found = std::ranges::lower_bound(program_.events, event);
        if (found == program_.events.end() || *found != event ||
            reading_.size() != program_.offsets.back()) {
            throw Refusal(Cause::failed, "the device gave no values for " + in_quotes(event.name));
        }
        const std::size_t index = found - program_.events.begin();
        return {reading_.data() + program_.offsets[index],
                reading_.data() + program_.offsets[index + 1]};
    }

    const Program& program_;
    const Reading& reading_;
    std::map<const Formula*, Values> results_;
};

const char* describe(Use use) {
    if (use == Use::dispatch) return "for a dispatch";
    return use == Use::device ? "for the whole device" : "as a stream of samples";
}

// Of an unlisted counter, only the source's compiler knows what it serves.
void check_use(const Vocabulary& vocabulary, const Event& event, Use use) {
    Source& source = vocabulary.source();
    const bool may_serve = !vocabulary.definitions_of(event.name).empty()
                               ? source.counts_blocks(use)
                               : vocabulary.natives(use).contains(event.name) ||
                                     source.find_unlisted(event.name).has_value();
    if (may_serve) return;
    throw Refusal(Cause::not_on_agent, vocabulary.architecture() + " cannot count " +
                                           in_quotes(event.name) + " " + describe(use) +
                                           "; `warpwave list` shows what it can");
}

std::shared_ptr<const Program> compile(AgentId agent, const std::vector<Event>& events, Use use) {
    const Vocabulary& vocabulary = vocabulary_of(agent);
    auto program = std::make_shared<Program>(Program{agent, &vocabulary.source(), events, {0}});
    for (const Event& event : events) {
        check_use(vocabulary, event, use);
        program->offsets.push_back(program->offsets.back() +
                                   instance_count(checked_shape(*program->source, event)));
    }
    if (!events.empty()) program->setup = program->source->compile(program->events, use);
    return program;
}

// Also makes it the latest.
std::shared_ptr<const Program> find_recent(const LockedState& state, AgentId agent,
                                           const std::vector<Event>& events, Use use) {
    auto& programs = state->programs;
    const auto found = std::ranges::find_if(programs, [&](const RecentProgram& each) {
        return each.use == use && each.program->agent == agent && each.program->events == events;
    });
    if (found == programs.end()) return nullptr;
    programs.splice(programs.begin(), programs, found);
    return found->program;
}

std::shared_ptr<const Program> recent_or_new(AgentId agent, const std::vector<Event>& events,
                                             Use use) {
    if (auto recent = find_recent(LockedState(), agent, events, use)) return recent;
    auto program = compile(agent, events, use);
    RecentProgram oldest;  // a back end's Setup is destroyed after the lock is released
    const LockedState state;
    if (auto recent = find_recent(state, agent, events, use)) return recent;
    state->programs.push_front({use, program});
    if (state->programs.size() > max_recent_programs) {
        oldest = std::move(state->programs.back());
        state->programs.pop_back();
    }
    return program;
}

[[noreturn]] void refuse_passes(const Program& program, Use use) {
    const std::string& first = program.events.front().name;
    const std::size_t others = program.events.size() - 1;
    const std::string subject =
        in_quotes(first) +
        (others == 0 ? " needs " : " and " + std::to_string(others) + " more need ");
    std::string remedy =
        others == 0 ? "choose another counter" : "collect fewer counters at a time";
    if (use == Use::dispatch) remedy += ", or replay the kernels (--replay-mode kernel)";
    throw Refusal(Cause::too_many, subject + std::to_string(program.setup->pass_count) +
                                       " passes on " + vocabulary_of(program.agent).architecture() +
                                       ", where only one is possible; " + remedy);
}

}  // namespace

Config::Config(AgentId agent, const std::vector<const Counter*>& counters) : agent_(agent) {
    const Vocabulary& vocabulary = vocabulary_of(agent);
    Resolver resolver(vocabulary, Resolver::Suggestions::none);
    std::set<const Counter*> taken;
    std::set<const Formula*> seen;
    for (const Counter* counter : counters) {
        if (!taken.insert(counter).second) continue;
        const Formula* formula = resolver.try_resolve(counter->name);
        if (formula == nullptr || formula->counter != counter) {
            throw Refusal(Cause::not_on_agent, "the id of " + in_quotes(counter->name) +
                                                   " is another agent's; look it up on this " +
                                                   vocabulary.architecture());
        }
        counters_.push_back(counter);
        formulas_.push_back(formula);
        collect_events(*formula, seen, events_);
    }
    sort_each_once(events_);
}

std::vector<Value> Config::evaluate(const Program& program, const Reading& reading) const {
    Evaluation evaluation(program, reading);
    std::vector<Value> values;
    for (const Formula* formula : formulas_) {
        std::uint32_t instance = 0;
        for (const double value : evaluation.values_of(*formula)) {
            values.push_back({formula->counter, instance++, value});
        }
    }
    return values;
}

std::shared_ptr<const Program> program_for(AgentId agent, std::vector<Event> events, Use use,
                                           Passes passes) {
    sort_each_once(events);
    auto program = recent_or_new(agent, events, use);
    if (passes == Passes::one && program->setup != nullptr && program->setup->pass_count > 1) {
        refuse_passes(*program, use);
    }
    return program;
}

}  // namespace warpwave::counters
