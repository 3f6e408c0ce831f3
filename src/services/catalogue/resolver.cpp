#include "services/catalogue/resolver.hpp"

#include <algorithm>
#include <limits>

#include "base/overloaded.hpp"
#include "base/spelling.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::counters {
namespace {

using Cause = Refusal::Cause;

constexpr std::size_t max_instances = 1 << 16;

// What a definition refers to being absent is a fault of the definition.
Refusal within_definition(const std::string& context, const Refusal& inner) {
    const bool is_absent =
        inner.cause() == Cause::unknown_counter || inner.cause() == Cause::not_on_agent;
    return {is_absent ? Cause::bad_definition : inner.cause(), context + inner.what()};
}

// A user's definition yields only where it was not meant for this agent.
bool may_yield(const Definition& definition, const Refusal& refusal) {
    if (is_passing(refusal)) return false;
    return !definition.is_users ||
           (definition.architectures.empty() && definition.problem.empty() &&
            refusal.cause() != Cause::bad_shape);
}

// Agents of one architecture share a counter if it is alike in every field. Null if no id is left.
const Counter* intern(const LockedState& state, const std::string& architecture, Counter counter) {
    std::string key = architecture + '\n' + counter.name;
    for (auto [known, end] = state->alike.equal_range(key); known != end; ++known) {
        counter.id = known->second->id;
        if (*known->second == counter) return known->second;
    }
    if (state->counters.size() == std::numeric_limits<decltype(counter.id)>::max()) return nullptr;
    counter.id = static_cast<decltype(counter.id)>(state->counters.size() + 1);
    const Counter* stored = &state->counters.emplace_back(std::move(counter));
    state->alike.emplace(std::move(key), stored);
    return stored;
}

}  // namespace

Shape checked_shape(Source& source, const Event& event) {
    Shape shape = source.shape_of(event);
    std::size_t count = 1;
    for (const Dimension& dimension : shape) {
        count = std::min(count * dimension.extent, max_instances + 1);
    }
    if (count == 0 || count > max_instances) {
        throw Refusal(Cause::bad_shape, in_quotes(event.name) + " has no instances, or more than " +
                                            std::to_string(max_instances));
    }
    return shape.empty() ? single_value() : shape;
}

Resolver::Resolver(const Vocabulary& vocabulary, Suggestions suggestions)
    : vocabulary_(vocabulary), suggestions_left_(suggestions == Suggestions::some ? 16 : 0) {}

const Formula& Resolver::resolve(const std::string& name) {
    {
        const LockedState state;
        const ByName<Formula>& known = state->agents[vocabulary_.agent()].formulas;
        if (const auto found = known.find(name); found != known.end()) return found->second;
    }
    if (const auto failed = failures_.find(name); failed != failures_.end()) throw failed->second;
    try {
        return store(name, draft_name(name));
    } catch (const Tangle&) {
        throw;
    } catch (const Refusal& refusal) {
        failures_.emplace(name, refusal);
        throw;
    }
}

void Resolver::check(const Definition& definition) { draft_definition(definition); }

const Formula* Resolver::try_resolve(const std::string& name) {
    try {
        return &resolve(name);
    } catch (const Refusal& refusal) {
        if (is_passing(refusal)) throw;
        return nullptr;
    }
}

Resolver::Draft Resolver::draft_name(const std::string& name) {
    if (const auto candidates = vocabulary_.definitions_of(name); !candidates.empty()) {
        return draft_first_of(candidates);
    }
    if (const auto constant = vocabulary_.constants().find(name);
        constant != vocabulary_.constants().end()) {
        return {{.name = name,
                 .description = "The agent's property " + name + ".",
                 .is_constant = true,
                 .shape = single_value()},
                {{constant->second, single_value()}}};
    }
    const auto native =
        name.size() <= max_name_bytes ? vocabulary_.find_native(name) : std::nullopt;
    if (!native) refuse_unknown(name);
    return draft_event({.name = name, .description = native->description, .block = native->block},
                       {native->name, native->block});
}

Resolver::Draft Resolver::draft_first_of(const std::vector<const Definition*>& candidates) {
    std::exception_ptr first_failure;
    for (const Definition* candidate : candidates) {
        try {
            return draft_definition(*candidate);
        } catch (const Tangle&) {
            throw;
        } catch (const Refusal& refusal) {
            if (!may_yield(*candidate, refusal)) throw;
            if (!first_failure) first_failure = std::current_exception();
        }
    }
    std::rethrow_exception(first_failure);
}

Resolver::Draft Resolver::draft_definition(const Definition& definition) {
    const ReferencePath::Visit visit(path_, definition);
    try {
        if (!definition.problem.empty()) throw Refusal(Cause::bad_definition, definition.problem);
        if (definition.block.empty()) return draft_expression(definition);
        if (std::ranges::none_of(
                all_uses, [&](Use use) { return vocabulary_.source().counts_blocks(use); })) {
            throw Refusal(
                Cause::bad_definition,
                vocabulary_.architecture() + " has no blocks and events; give an expression");
        }
        return draft_event({.name = definition.name,
                            .description = definition.description,
                            .block = definition.block},
                           {definition.name, definition.block, definition.event});
    } catch (const Tangle&) {
        throw;
    } catch (const Refusal& refusal) {
        throw within_definition(introduce(definition), refusal);
    }
}

Resolver::Draft Resolver::draft_event(Counter counter, const Event& event) const {
    counter.shape = checked_shape(vocabulary_.source(), event);
    Step step{event, counter.shape};
    return {std::move(counter), {std::move(step)}};
}

Resolver::Draft Resolver::draft_expression(const Definition& definition) {
    Draft draft{.counter = {.name = definition.name,
                            .description = definition.description,
                            .expression = definition.expression},
                .depth = 1};
    std::vector<Shape> operands;
    for (const Term& term : parse_expression(definition.expression)) {
        try {
            draft.steps.push_back(step_of(term, operands));
        } catch (const Tangle&) {
            throw;
        } catch (const Refusal& refusal) {
            throw within_definition("at character " + std::to_string(term.position) + ": ",
                                    refusal);
        }
        operands.push_back(draft.steps.back().shape);
        if (const auto* used = std::get_if<const Formula*>(&draft.steps.back().what)) {
            draft.depth = std::max(draft.depth, (*used)->depth + 1);
        }
    }
    if (draft.depth > max_reference_depth) refuse_depth(definition);
    draft.counter.shape = operands.back();
    return draft;
}

// Takes the shapes of the term's operands off the stack.
Step Resolver::step_of(const Term& term, std::vector<Shape>& operands) {
    const auto pop = [&operands] {
        Shape top = std::move(operands.back());
        operands.pop_back();
        return top;
    };
    return std::visit(Overloaded{[](double value) {
                                     return Step{value, single_value()};
                                 },
                                 [&](const Reference& reference) { return step_of(reference); },
                                 [&](Arithmetic arithmetic) {
                                     const Shape right = pop();
                                     return Step{arithmetic, shape_after(arithmetic, pop(), right)};
                                 },
                                 [&](const auto& unary) {
                                     return Step{unary, shape_after(unary, pop())};
                                 }},
                      term.what);
}

Step Resolver::step_of(const Reference& reference) {
    const Formula& formula = resolve(reference.name);
    if (!reference.is_accumulated) return {&formula, formula.counter->shape};
    if (formula.counter->block != "SQ" || vocabulary_.definitions_of(reference.name).empty()) {
        throw Refusal(Cause::bad_definition,
                      "accumulate needs a counter of AMD's block SQ, which " +
                          in_quotes(reference.name) + " is not");
    }
    Event event = std::get<Event>(formula.steps.front().what);
    event.accumulation = reference.accumulation;
    return {event, checked_shape(vocabulary_.source(), event)};
}

const Formula& Resolver::store(const std::string& name, Draft draft) const {
    if (const LockedState state; const Counter* counter = intern(state, vocabulary_.architecture(),
                                                                 std::move(draft.counter))) {
        return state->agents[vocabulary_.agent()]
            .formulas.try_emplace(name, Formula{counter, std::move(draft.steps), draft.depth})
            .first->second;
    }
    const std::string message = "a process can know 65,535 counters; further ones are left out";
    runtime::warn(message);
    throw Refusal(Cause::failed, message);
}

void Resolver::refuse_unknown(const std::string& name) {
    std::string advice;
    if (!vocabulary_.unread().empty()) {
        advice = "; " + vocabulary_.unread();
    } else if (suggestions_left_ > 0) {
        --suggestions_left_;
        advice = vocabulary_.suggest(name);
    }
    if (advice.empty()) advice = "; `warpwave list` shows those that it has";
    throw Refusal(Cause::unknown_counter,
                  vocabulary_.architecture() + " has no counter " + in_quotes(name) + advice);
}

}  // namespace warpwave::counters
