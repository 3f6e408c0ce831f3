#pragma once

#include <string>
#include <vector>

namespace warpwave::collector {

// What is put into the program only on request.
struct Injections {
    std::vector<std::string> tools;
    bool roctx = false;
    bool openmp = false;
    bool kokkos = false;
    bool hip = false;  // also without a request, where HIP seems to be in use
};

// Sets the variables through which the runtimes of our children load the back ends, keeping what
// the user had in them. Throws an Error if our own libraries are missing.
void set_up_environment(const Injections& injections, const std::string& program);

// Of a file in lib/warpwave. Throws an Error if it is missing.
std::string path_of_module(const char* name);

bool has_cuda_backend();
bool has_amd_backend();

}  // namespace warpwave::collector
