#pragma once

#include <string>

namespace warpwave {

// A C++ function's own name: "f" for void ns::f<int>(int*), mangled or not. Other names stay as
// they are.
std::string bare_name(const std::string& name);

}  // namespace warpwave
