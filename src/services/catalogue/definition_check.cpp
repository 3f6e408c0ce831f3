#include "services/catalogue/definition_check.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/spelling.hpp"
#include "services/catalogue/expression.hpp"

namespace warpwave::counters {
namespace {

constexpr std::size_t max_architectures = 128;

struct Checked {
    const Definition* definition = nullptr;
    std::set<std::string> references;
};

using ByName = std::map<std::string_view, const Checked*>;

Checked check_syntax(const Definition& definition) {
    check_name(definition.name);
    if (!definition.problem.empty()) throw Error(definition.problem);
    Checked checked{&definition};
    if (!definition.block.empty()) return checked;
    for (const Term& term : parse_expression(definition.expression)) {
        if (const auto* used = std::get_if<Reference>(&term.what)) {
            checked.references.insert(used->name);
        }
    }
    return checked;
}

void file_by_architecture(const Checked& checked, std::map<std::string_view, ByName>& filed) {
    const Definition& definition = *checked.definition;
    for (const std::string& architecture : definition.architectures) {
        const Checked* first = filed[architecture].emplace(definition.name, &checked).first->second;
        if (first != &checked) {
            throw Error(first->definition->place + " already defines it for " +
                        in_quotes(architecture));
        }
        if (filed.size() > max_architectures) {
            throw Error("one text may name " + std::to_string(max_architectures) +
                        " architectures at most");
        }
    }
}

// Follows the references of one architecture's definitions.
class Walk {
  public:
    Walk(const ByName& own, const ByName& general) : own_(own), general_(general) {}

    void follow_all() {
        for (const auto& [name, checked] : own_) follow(*checked);
    }

  private:
    void follow(const Checked& checked) {
        if (done_.contains(&checked)) return;
        const ReferencePath::Visit visit(path_, *checked.definition);
        for (const std::string& name : checked.references) {
            const ByName& holder = own_.contains(name) ? own_ : general_;
            if (const auto used = holder.find(name); used != holder.end()) follow(*used->second);
        }
        done_.insert(&checked);
    }

    const ByName& own_;
    const ByName& general_;
    ReferencePath path_;
    std::set<const Checked*> done_;
};

}  // namespace

void refuse_depth(const Definition& definition) {
    throw Tangle(introduce(definition) + "definitions refer to each other more than " +
                 std::to_string(max_reference_depth) + " deep");
}

ReferencePath::Visit::Visit(ReferencePath& path, const Definition& definition) : path_(path) {
    std::vector<std::string_view>& names = path.names_;
    if (const auto again = std::ranges::find(names, definition.name); again != names.end()) {
        std::string cycle;
        for (const std::string_view name : std::span(again, names.end())) {
            cycle.append(name).append(" -> ");
        }
        throw Tangle(introduce(definition) + "it refers to itself: " + cycle + definition.name);
    }
    if (std::ssize(names) >= max_reference_depth && definition.block.empty()) {
        refuse_depth(definition);
    }
    names.emplace_back(definition.name);
}

void check_without_agent(const std::vector<Definition>& definitions) {
    std::vector<Checked> all(definitions.size());
    std::map<std::string_view, ByName> by_architecture;
    ByName general;
    for (std::size_t index = 0; index < all.size(); ++index) {
        const Definition& definition = definitions[index];
        try {
            all[index] = check_syntax(definition);
            file_by_architecture(all[index], by_architecture);
            if (definition.architectures.empty()) general.emplace(definition.name, &all[index]);
        } catch (const Error& error) {
            throw Refusal(Refusal::Cause::bad_definition, introduce(definition) + error.what());
        }
    }
    Walk(general, general).follow_all();
    for (const auto& [architecture, own] : by_architecture) Walk(own, general).follow_all();
}

}  // namespace warpwave::counters
