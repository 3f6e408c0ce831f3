#pragma once

#include <string>
#include <vector>

#include "trace/catalog.hpp"

namespace warpwave::analysis {

// The frames of a launch, innermost first: Python's, and then the native ones outside the runtime.
std::vector<records::Frame> callers_of(const trace::Catalog& catalog, StackId stack,
                                       const std::string& kernel_symbol);

// The one that the user would call the launching line. There must be one.
const records::Frame& launch_site(const std::vector<records::Frame>& callers,
                                  const trace::Catalog& catalog);

// "void a::b<c::d>(int)" becomes "b<d>". A name that is no C++ function's stays as it is.
std::string without_qualifiers(std::string_view function);

// "train.py:12 in step", or as much as is known.
enum class PathStyle : bool { whole, name };
std::string frame_text(const records::Frame& frame, PathStyle style);

}  // namespace warpwave::analysis
