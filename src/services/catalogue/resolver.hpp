#pragma once

#include <map>
#include <string>
#include <vector>

#include "services/catalogue/definition_check.hpp"
#include "services/catalogue/vocabulary.hpp"

namespace warpwave::counters {

// The first call for an agent reads its definitions, and warns of the user's broken ones.
const Vocabulary& vocabulary_of(AgentId agent);

// Turns names into formulas, for one request of one thread. Formulas are kept for good, and
// failures only as long as the resolver: a name may be defined later.
class Resolver {
  public:
    enum class Suggestions : std::uint8_t { none, some };

    explicit Resolver(const Vocabulary& vocabulary, Suggestions suggestions = Suggestions::some);

    // They throw a Refusal.
    const Formula& resolve(const std::string& name);
    void check(const Definition& definition);

    // Null if the name cannot be resolved.
    const Formula* try_resolve(const std::string& name);

  private:
    struct Draft {
        Counter counter;
        std::vector<Step> steps;
        int depth = 0;
    };

    Draft draft_name(const std::string& name);
    Draft draft_first_of(const std::vector<const Definition*>& candidates);
    Draft draft_definition(const Definition& definition);
    Draft draft_event(Counter counter, const Event& event) const;
    Draft draft_expression(const Definition& definition);
    Step step_of(const Term& term, std::vector<Shape>& operands);
    Step step_of(const Reference& reference);
    const Formula& store(const std::string& name, Draft draft) const;
    [[noreturn]] void refuse_unknown(const std::string& name);

    const Vocabulary& vocabulary_;
    ReferencePath path_;
    std::map<std::string, Refusal> failures_;
    int suggestions_left_;  // each compares with every name
};

// The shape that the agent's source gives, checked.
Shape checked_shape(Source& source, const Event& event);

}  // namespace warpwave::counters
