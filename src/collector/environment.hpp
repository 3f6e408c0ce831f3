#pragma once

#include <map>
#include <string>
#include <vector>

namespace warpwave::collector {

// What is put into the program only on request.
struct Injections {
    std::vector<std::string> tools;
    std::vector<std::string> preloads;  // ahead of all others
    bool roctx = false;
    bool openmp = false;
    bool kokkos = false;
    bool hip = false;  // also without a request, where HIP seems to be in use
};

// Sets the variables through which the runtimes of our children load the back ends, keeping what
// the user had in them. Throws an Error if our own libraries are missing.
void set_up_environment(const Injections& injections, const std::string& program);

using Variables = std::map<std::string, std::string>;

Variables current_variables();

// Also removes those that are not among them.
void restore_variables(const Variables& variables);

// The folder that has our bin and lib.
std::string installed_prefix();

// Of a file in lib/warpwave. Throws an Error if it is missing.
std::string path_of_module(const char* name);

bool has_cuda_backend();
bool has_amd_backend();
bool has_amd_driver();

}  // namespace warpwave::collector
