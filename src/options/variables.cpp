#include "options/variables.hpp"

#include <cstdlib>

namespace warpwave::options {
namespace {

Words words_in(const Option& option, const std::string& text) {
    if (text.empty() && !option.is_boolean()) return {};
    if (option.read_variable != nullptr) return option.read_variable(text);
    if (option.is_boolean()) return {is_true_as_variable(text) ? "yes" : "no"};
    return option.is_list() ? pieces_of({text}, option.choices.empty() ? "" : ",;:") : Words{text};
}

}  // namespace

bool is_true_as_variable(const std::string& text) {
    const Words words = pieces_of({text}, "");
    if (words.empty()) throw UsageError("it is empty: set it to 1 or 0, or unset it");
    const bool is_zero = words.front().find_first_not_of('0') == std::string::npos;
    return !is_zero && as_boolean(words.front()) != false;
}

Words opposite(const std::string& text) { return {is_true_as_variable(text) ? "no" : "yes"}; }

std::optional<Value> read_variable(const Option& option) {
    Value value{.source = Source::variable, .place = std::string(option.variable)};
    const char* const text = value.place.empty() ? nullptr : std::getenv(value.place.c_str());
    if (text == nullptr) return std::nullopt;
    Words words;
    try {
        words = words_in(option, text);
    } catch (const UsageError& error) {
        throw UsageError(value.place + ": " + error.what());
    }
    if (words.empty()) return std::nullopt;
    if (!option.adds_up()) value.uses = {words};
    for (const std::string& word : option.adds_up() ? words : Words()) value.uses.push_back({word});
    return value;
}

}  // namespace warpwave::options
