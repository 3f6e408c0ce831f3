#include "options/command_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/process.hpp"
#include "base/spelling.hpp"

namespace warpwave::options {
namespace {

constexpr const char* separator_advice = "; put -- before the program";

// A negative number does not, nor does a text with a blank before any equals sign.
bool looks_like_flag(const std::string& word) {
    if (word.size() < 2 || word.front() != '-' || isdigit(word[1]) != 0) return false;
    return word[1] != '-' || word.find(' ') >= word.find('=');
}

class Parser {
  public:
    Parser(const Table& table, std::deque<std::string> words)
        : table_(table), values_(table), words_(std::move(words)) {}

    Values parse() && {
        const bool has_help = table_.find("help") != nullptr;
        while (!words_.empty() && !(has_help && values_.is_on("help"))) {
            const std::string word = take();
            if (!looks_like_flag(word)) {
                add_operand(word);
            } else if (word.starts_with("--")) {
                read_long_flag(word);
            } else {
                read_short_flag(word);
            }
        }
        return std::move(values_);
    }

  private:
    std::string take() {
        std::string word = std::move(words_.front());
        words_.pop_front();
        return word;
    }

    bool has_value_next() const { return !words_.empty() && !looks_like_flag(words_.front()); }

    void add_operand(const std::string& word) {
        if (table_.operands == Operands::anywhere) return values_.operands.push_back(word);
        if (table_.operands == Operands::none) throw SyntaxError("unexpected " + in_quotes(word));
        throw SyntaxError(in_quotes(word) + " is not a command" + separator_advice);
    }

    [[noreturn]] void refuse_unknown(const std::string& typed) const {
        Words flags;
        for (const Option* option : table_.options()) {
            if (option->is_only_in_files) continue;
            for (const std::string& name : option->names) flags.push_back("--" + name);
        }
        throw SyntaxError("unknown flag " + in_quotes(typed) + suggestion(typed, flags));
    }

    void read_long_flag(const std::string& word) {
        const std::size_t equals = word.find('=');
        const std::string typed = word.substr(0, equals);
        const Option* option = table_.find(typed.substr(2));
        if (option == nullptr || option->is_only_in_files) refuse_unknown(typed);
        read_value(*option, equals == std::string::npos ? Words() : Words{word.substr(equals + 1)});
    }

    void read_short_flag(const std::string& word) {
        const Option* option = table_.find(word[1]);
        // With one dash too few, -kernel-trace must not be taken for -k and a value.
        if (option == nullptr || table_.find(word.substr(1)) != nullptr) refuse_unknown(word);
        const std::string rest = word.substr(2);
        if (rest.empty()) return read_value(*option, {});
        if (rest.front() == '=') return read_value(*option, {rest.substr(1)});
        const bool is_answer = rest.size() > 1 && as_boolean(rest).has_value();
        if (!option->is_boolean() || is_answer || table_.find(rest.front()) == nullptr) {
            return read_value(*option, {rest});
        }
        // As in -rS.
        read_value(*option, {"yes"});
        read_short_flag("-" + rest);
    }

    std::string read_answer(const Option& option) {
        if (option.kind == Kind::flag || !has_value_next()) return "yes";
        if (as_boolean(words_.front()) || table_.operands == Operands::none) return take();
        if (table_.operands == Operands::anywhere) return "yes";
        throw UsageError(option.flag() + " takes yes or no, not " + in_quotes(take()) +
                         separator_advice);
    }

    std::string read_text(const Option& option) {
        if (has_value_next()) return take();
        const std::string need = fmt::format("{} needs a value", option.flag());
        if (words_.empty()) throw SyntaxError(need);
        throw SyntaxError(fmt::format("{}, and {} looks like a flag; if it is none, write {}={}",
                                      need, in_quotes(words_.front()), option.flag(),
                                      option.placeholder));
    }

    bool ends_list(const Option& option, const std::string& word) const {
        return table_.ends_list != nullptr &&
               std::ranges::count(split(option.choices, ' '), lower_case(word)) == 0 &&
               table_.ends_list(word);
    }

    // `words` has the value that was attached to the flag, if there was one.
    void read_value(const Option& option, Words words) {
        if (option.is_list()) {
            while (has_value_next() && (words.empty() || !ends_list(option, words_.front()))) {
                words.push_back(take());
            }
        } else if (words.empty() && option.is_boolean()) {
            words = {read_answer(option)};
        } else if (words.empty() && (option.kind != Kind::optional_text || has_value_next())) {
            words = {read_text(option)};
        }
        Value value;
        if (option.adds_up()) value.uses = values_.uses(option.name());
        value.uses.push_back(std::move(words));
        values_.set(option, std::move(value));
    }

    const Table& table_;
    Values values_;
    std::deque<std::string> words_;
};

}  // namespace

Values parse_command_line(const Table& table, const Words& words) {
    const auto separator = std::ranges::find(words, "--");
    Values values = Parser(table, {words.begin(), separator}).parse();
    if (words.end() - separator < 2) return values;
    if (table.operands == Operands::none) {
        throw SyntaxError("unexpected " + in_quotes(separator[1]));
    }
    values.operands.insert(values.operands.end(), separator + 1, words.end());
    return values;
}

}  // namespace warpwave::options
