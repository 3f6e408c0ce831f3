#pragma once

#include <string_view>
#include <vector>

#include "services/catalogue/definition_file.hpp"

namespace warpwave::counters {

constexpr int max_reference_depth = 32;

// A cycle, or too long a chain of references. It is the fault of the path and not of its last name.
struct Tangle : Refusal {
    explicit Tangle(const std::string& message) : Refusal(Cause::bad_definition, message) {}
};

[[noreturn]] void refuse_depth(const Definition& definition);

// The definitions that a walk along references is inside of.
class ReferencePath {
  public:
    class Visit {
      public:
        // Throws a Tangle.
        Visit(ReferencePath& path, const Definition& definition);
        Visit(const Visit&) = delete;
        ~Visit() { path_.names_.pop_back(); }

      private:
        ReferencePath& path_;
    };

  private:
    std::vector<std::string_view> names_;
};

// Throws a Refusal for the first mistake in names, syntax or references among these.
void check_without_agent(const std::vector<Definition>& definitions);

}  // namespace warpwave::counters
