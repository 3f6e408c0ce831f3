#include "base/bare_name.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "base/kernel_names.hpp"

namespace warpwave {
namespace {

using Text = std::string_view;

bool is_in_word(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '$' || letter == '~' ||
           (letter & 0x80) != 0;
}

// Of what follows the word "operator".
std::size_t operator_size(Text text) {
    if (text.starts_with(' ') || text.starts_with('"'))
        return std::min(text.find('('), text.size());
    for (const Text sign :
         {"<=>", "<<=", ">>=", "->*", "()", "[]", "->", "<<", ">>", "++", "--", "&&", "||"}) {
        if (text.starts_with(sign)) return sign.size();
    }
    return std::min<std::size_t>(text.find('=', 1) == 1 ? 2 : 1, text.size());
}

// A word, with its sign if it is an operator's, or else one letter.
Text first_token(Text text) {
    if (!is_in_word(text.front())) {
        for (const Text sign : {"->", ">=", ">>("}) {
            if (text.starts_with(sign)) return sign.substr(0, 2);
        }
        return text.substr(0, 1);
    }
    const std::size_t size = std::ranges::find_if_not(text, is_in_word) - text.begin();
    if (text.substr(0, size) != "operator") return text.substr(0, size);
    return text.substr(0, size + operator_size(text.substr(size)));
}

// The last word outside all brackets, which follows the return type and the scopes. Empty if the
// brackets do not match.
Text last_outer_word(Text text) {
    Text found;
    int brackets = 0;
    int angles = 0;  // not counted inside other brackets, where they may be comparisons
    bool follows_name = false;
    bool follows_parenthesis = false;
    while (!text.empty()) {
        const Text token = first_token(text);
        text.remove_prefix(token.size());
        const bool is_outside = brackets == 0 && angles == 0;
        const bool is_word = is_in_word(token.front());
        if (is_word && is_outside && token != "const" && token != "volatile") {
            found = token;
        } else if (token == "(" && is_outside && (text.starts_with('*') || text.starts_with('&'))) {
            // A function that returns a pointer to a function has its name in parentheses.
        } else if (token == "(" || token == "[" || token == "{") {
            ++brackets;
        } else if (token == ")" || token == "]" || token == "}") {
            brackets = std::max(brackets - 1, 0);
        } else if (brackets == 0) {
            if (token == "<" && follows_name) ++angles;
            if (token == ">" && angles > 0) --angles;
            if (token == ">>" && !follows_parenthesis) angles = std::max(angles - 2, 0);
        }
        follows_parenthesis = token == ")";
        if (token != " ") follows_name = is_word || token == "]";
    }
    return brackets == 0 && angles == 0 ? found : Text();
}

// The last name before the first template arguments. It serves for symbols that the demangler
// refuses, as it does all of more than 1,024 letters.
Text leading_name(Text symbol) {
    symbol.remove_prefix(2);
    const bool is_nested = symbol.starts_with('N');
    if (is_nested) symbol.remove_prefix(1);
    if (symbol.starts_with("St")) symbol.remove_prefix(2);
    Text name;
    do {
        if (symbol.starts_with('L') || symbol.starts_with('K')) symbol.remove_prefix(1);
        std::size_t size = 0;
        symbol.remove_prefix(std::from_chars(symbol.begin(), symbol.end(), size).ptr -
                             symbol.begin());
        if (size == 0 || size > symbol.size()) break;
        name = symbol.substr(0, size);
        symbol.remove_prefix(size);
    } while (is_nested);
    return name;
}

}  // namespace

std::string bare_name(const std::string& name) {
    const std::string readable = demangled(name);
    const bool is_cpp = readable != name || name.ends_with(')') || name.ends_with(']');
    Text bare = is_cpp ? last_outer_word(readable) : Text();
    if (bare.empty() && name.starts_with("_Z")) bare = leading_name(name);
    return bare.empty() ? readable : std::string(bare);
}

}  // namespace warpwave
