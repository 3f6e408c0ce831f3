#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace warpwave {

// Leaves a name that is not a mangled C++ name as it is.
std::string demangled(const std::string& name);

enum class KernelNameStyle : unsigned char { demangled, mangled, truncated };

std::string styled(const std::string& name, KernelNameStyle style);

// An ECMAScript regular expression that may match anywhere in a name. The stack that a match needs
// does not grow with the name.
class NamePattern {
  public:
    enum class Case : bool { matters, is_ignored };

    // Throws an Error that says what is wrong with it.
    explicit NamePattern(const std::string& pattern, Case letter_case = Case::matters);

    bool is_found_in(std::string_view name) const;

  private:
    struct Compiled;
    std::shared_ptr<const Compiled> compiled_;
};

}  // namespace warpwave
