#pragma once

namespace warpwave::sdk {

// Warns if the program's OpenCL loader will not start our layer. Call it as this library is loaded,
// before it adds its hooks.
void check_opencl_loader();

}  // namespace warpwave::sdk
