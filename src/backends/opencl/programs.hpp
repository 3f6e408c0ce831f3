#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/opencl/dispatch.hpp"
#include "runtime/observer.hpp"

// To tools, a built program is one code object on each of its agents.
namespace warpwave::opencl {

// The files that have had samples, by path. Each is a further code object.
using MachineCode = std::map<std::pair<AgentId, std::string>, CodeObjectId>;

// Held by the program, its kernels and their commands in flight. When the last lets go, the unload
// is reported by that thread's next unload_released_code().
struct LoadedCode {
    std::vector<std::shared_ptr<const runtime::CodeObject>> objects;
    std::string source;        // if the command stores it
    MachineCode machine_code;  // for the thread that delivers samples
    LoadedCode* next_released = nullptr;

    SymbolId symbol(AgentId agent, const std::string& name) const;
};

// Reports the load if that has not been done. Null if nothing is built, or if neither a tool nor
// the command can want it.
std::shared_ptr<LoadedCode> load_code(cl_program program);

// One for each device. Asking makes PoCL compile every kernel.
std::vector<std::string> binaries_of(cl_program program);

// Runs tools' code, so call it with no lock held.
void unload_released_code();

}  // namespace warpwave::opencl
