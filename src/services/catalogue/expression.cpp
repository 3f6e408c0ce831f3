#include "services/catalogue/expression.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/numbers.hpp"
#include "base/spelling.hpp"

namespace warpwave::counters {
namespace {

constexpr std::size_t max_expression_bytes = 16 << 10;
constexpr int max_nesting = 64;

// In the order of their enumerators.
constexpr std::array<std::string_view, 4> reducers{"sum", "avr", "min", "max"};
constexpr std::array<std::string_view, 3> accumulations{"NONE", "LOW_RES", "HIGH_RES"};

bool is_digit(char each) { return each >= '0' && each <= '9'; }

bool starts_name(char each) {
    return each == '_' || (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z');
}

bool continues_name(char each) { return starts_name(each) || is_digit(each) || each == '.'; }

class Parser {
  public:
    explicit Parser(const std::string& text) : text_(text) {}

    std::vector<Term> parse() {
        sum();
        if (at_ != text_.size()) expected("an operator or the end");
        return std::move(terms_);
    }

  private:
    [[noreturn]] void fail(const std::string& problem) const {
        throw Refusal(Refusal::Cause::bad_definition,
                      "at character " + std::to_string(at_ + 1) + ": " + problem);
    }

    [[noreturn]] void expected(const std::string& what) {
        const std::string_view found = next_word().empty() ? text_.substr(at_) : next_word();
        fail("expected " + what + ", but found " + (found.empty() ? "the end" : in_quotes(found)));
    }

    // Skips blanks and comments. Zero at the end.
    char peek() {
        while (true) {
            at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
            if (!text_.substr(at_).starts_with("//")) return at_ < text_.size() ? text_[at_] : '\0';
            at_ = text_.find('\n', at_);
        }
    }

    bool take(char mark) {
        if (peek() != mark) return false;
        ++at_;
        return true;
    }

    void require(char mark) {
        if (!take(mark)) expected(in_quotes({&mark, 1}));
    }

    std::string_view next_word() {
        if (!starts_name(peek())) return {};
        const std::string_view rest = text_.substr(at_);
        return {rest.begin(), std::ranges::find_if_not(rest, continues_name)};
    }

    std::string name() {
        const std::string_view word = next_word();
        if (word.empty()) expected("a counter's name");
        if (word.size() > max_name_bytes) fail("the name is too long");
        at_ += word.size();
        return std::string(word);
    }

    // The index of the word that comes next.
    std::size_t one_of(std::span<const std::string_view> words) {
        const std::string_view found = next_word();
        for (std::size_t index = 0; index < words.size(); ++index) {
            if (!equal_ignoring_case(found, words[index])) continue;
            at_ += found.size();
            return index;
        }
        std::string choices;
        for (const std::string_view word : words) {
            choices.append(choices.empty() ? "one of " : ", ").append(word);
        }
        expected(choices);
    }

    Axis axis() { return static_cast<Axis>(one_of(axis_names) + 1); }

    double literal() {
        const auto [value, length] = read_real_number(&text_[at_]);
        if (length == 0) expected("a number");
        if (std::isinf(value)) fail("the number is out of range");
        at_ += length;
        return value;
    }

    std::uint32_t whole_number() {
        if (!is_digit(peek())) expected("a number");
        std::uint32_t value = 0;
        const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
        if (error != std::errc{}) fail("the number is out of range");
        at_ = end - text_.data();
        return value;
    }

    void bracketed_list(const auto& read_item) {
        require('[');
        do {
            read_item();
        } while (take(','));
        if (!take(']')) expected("',' or ']'");
    }

    void chain(char one, char other, void (Parser::*operand)()) {
        (this->*operand)();
        while (peek() == one || peek() == other) {
            const auto arithmetic = static_cast<Arithmetic>(peek());
            const std::size_t position = ++at_;
            (this->*operand)();
            add(arithmetic, position);
        }
    }

    void sum() {
        if (nesting_++ > max_nesting) {
            fail("nested more than " + std::to_string(max_nesting) + " deep");
        }
        chain('+', '-', &Parser::product);
        --nesting_;
    }

    void product() { chain('*', '/', &Parser::atom); }

    void atom() {
        const char first = peek();
        const std::size_t position = at_ + 1;
        if (is_digit(first) || first == '.') return add(literal(), position);
        if (take('(')) {
            sum();
            return require(')');
        }
        if (first == '-') fail("there is no unary minus; write (0 - x)");
        if (!starts_name(first)) expected("a number, a name or '('");
        std::string word = name();
        if (!take('(')) return add(Reference{std::move(word)}, position);
        arguments_of(word, position);
        require(')');
    }

    void arguments_of(const std::string& function, std::size_t position) {
        if (equal_ignoring_case(function, "reduce")) return reduce(position);
        if (equal_ignoring_case(function, "select")) return select(position);
        if (equal_ignoring_case(function, "accumulate")) return accumulate(position);
        at_ = position - 1;
        fail(in_quotes(function) + " is no function; there are reduce, select and accumulate");
    }

    void reduce(std::size_t position) {
        sum();
        require(',');
        Reduction reduction{static_cast<Reduction::Kind>(one_of(reducers))};
        if (take(',')) bracketed_list([&] { reduction.axes.push_back(axis()); });
        add(std::move(reduction), position);
    }

    void select(std::size_t position) {
        sum();
        require(',');
        std::vector<Axis> picked;
        bracketed_list([&] {
            Selection pick{axis()};
            if (std::ranges::count(picked, pick.axis) != 0) fail("this dimension is given twice");
            picked.push_back(pick.axis);
            require('=');
            bracketed_list([&] { pick.positions.push_back(whole_number()); });
            std::ranges::sort(pick.positions);
            pick.positions.erase(std::unique(pick.positions.begin(), pick.positions.end()),
                                 pick.positions.end());
            add(std::move(pick), position);
        });
    }

    void accumulate(std::size_t position) {
        Reference reference{.name = name(), .is_accumulated = true};
        require(',');
        reference.accumulation = static_cast<Event::Accumulation>(one_of(accumulations));
        add(std::move(reference), position);
    }

    void add(auto what, std::size_t position) {
        Term& term = terms_.emplace_back();
        term.what = std::move(what);
        term.position = position;
    }

    std::string_view text_;  // a terminator follows
    std::size_t at_ = 0;
    int nesting_ = 0;
    std::vector<Term> terms_;
};

}  // namespace

std::vector<Term> parse_expression(const std::string& text) {
    if (text.size() > max_expression_bytes) {
        throw Refusal(Refusal::Cause::bad_definition, "an expression may have " +
                                                          std::to_string(max_expression_bytes) +
                                                          " characters at most");
    }
    return Parser(text).parse();
}

void check_name(std::string_view name) {
    if (!name.empty() && name.size() <= max_name_bytes && starts_name(name[0]) &&
        std::ranges::all_of(name, continues_name)) {
        return;
    }
    throw Refusal(Refusal::Cause::bad_definition,
                  in_quotes(name) + " cannot name a counter: use up to " +
                      std::to_string(max_name_bytes) +
                      " letters, digits, '_' and '.', and begin with a letter or '_'");
}

}  // namespace warpwave::counters
