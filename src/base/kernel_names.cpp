#include "base/kernel_names.hpp"

#include <cxxabi.h>

#include <cstdlib>

// Matching recurses through the states that consume nothing, so their number bounds the stack.
#define _GLIBCXX_REGEX_STATE_LIMIT 20000
#include <regex>

#include "base/bare_name.hpp"
#include "base/error.hpp"

namespace warpwave {
namespace {

constexpr std::size_t max_pattern_bytes = 4096;

std::string explain(const std::regex_error& error, const std::string& pattern) {
    if (error.code() == std::regex_constants::error_complexity) {
        return "back-references are not supported";
    }
    if (error.code() == std::regex_constants::error_space) return "it repeats too much";
    if (error.code() == std::regex_constants::error_badrepeat || pattern.starts_with('*')) {
        return "a *, + or ? has nothing to repeat; write .* for any text";
    }
    return error.what();
}

}  // namespace

std::string demangled(const std::string& name) {
    // Without this test, a kernel named "f" would become "float".
    if (!name.starts_with("_Z")) return name;
    const std::unique_ptr<char, void (*)(void*)> readable(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return readable != nullptr ? readable.get() : name;
}

std::string styled(const std::string& name, KernelNameStyle style) {
    if (style == KernelNameStyle::truncated) return bare_name(name);
    return style == KernelNameStyle::mangled ? name : demangled(name);
}

struct NamePattern::Compiled {
    std::regex whole_name;
};

// libstdc++'s usual matcher recurses for every letter. Its other one does not, but would start a
// search over at every letter, so the pattern is widened to match the whole name.
NamePattern::NamePattern(const std::string& pattern, Case letter_case) {
    if (pattern.size() > max_pattern_bytes) {
        throw Error("it is longer than " + std::to_string(max_pattern_bytes) + " bytes");
    }
    auto flags = std::regex::ECMAScript | std::regex_constants::__polynomial;
    if (letter_case == Case::is_ignored) flags |= std::regex::icase;
    try {
        std::regex regex(pattern, flags);  // alone first, or ")(" would pass
        regex.assign("[^]*(?:" + pattern + ")[^]*", flags | std::regex::nosubs);
        compiled_ = std::make_shared<Compiled>(Compiled{std::move(regex)});
    } catch (const std::regex_error& error) {
        throw Error(explain(error, pattern));
    }
}

bool NamePattern::is_found_in(std::string_view name) const {
    return std::regex_match(name.begin(), name.end(), compiled_->whole_name);
}

}  // namespace warpwave
