#pragma once

#include <string>
#include <string_view>

#include "backends/opencl/dispatch.hpp"

// --source-lines: builds programs so that PoCL's CPU code has a line table, and hides that it did.
namespace warpwave::opencl {

// The options that a program is really built, compiled or linked with.
class BuildOptions {
  public:
    BuildOptions(cl_program program, const char* asked_for) noexcept;
    BuildOptions(cl_context linked_in, const char* asked_for) noexcept;

    const char* text() const { return extended_.empty() ? asked_for_ : extended_.c_str(); }

  private:
    void extend(std::string_view added);

    const char* asked_for_;
    std::string extended_;
};

}  // namespace warpwave::opencl
