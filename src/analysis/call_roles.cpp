#include "analysis/call_roles.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

namespace warpwave::analysis {
namespace {

// The parts are in lower case.
bool has_any(std::string_view name, std::initializer_list<std::string_view> parts) {
    std::string lower(name);
    for (char& letter : lower)
        letter = static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A' : letter);
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return lower.find(part) != std::string::npos; });
}

}  // namespace

CallRole role_of(records::Api api, std::string_view function) {
    if (api == records::Api::rccl ||
        has_any(function, {"launch", "enqueuendrange", "enqueuetask", "enqueuenativekernel",
                           "enqueuecommandbuffer", "_write_index", "hsa_signal_store"})) {
        return CallRole::launches;
    }
    if (has_any(function, {"memcpy", "memset", "memfill", "prefetch", "enqueueread", "enqueuewrite",
                           "enqueuecopy", "enqueuefill", "enqueuemap", "enqueueunmap", "enqueuesvm",
                           "enqueuemigrate", "memory_copy", "memory_async_copy", "memory_fill"})) {
        return CallRole::copies;
    }
    if (has_any(function, {"clfinish", "clwaitforevents", "synchronize"})) return CallRole::waits;
    if (has_any(function, {"eventelapsedtime", "geteventprofilinginfo"})) {
        return CallRole::reads_timer;
    }
    if (has_any(function, {"buildprogram", "compileprogram", "linkprogram", "moduleload",
                           "libraryload", "linkadd", "linkcomplete", "executable_load"})) {
        return CallRole::compiles;
    }
    return CallRole::other;
}

bool is_collective(std::string_view name) {
    return has_any(name, {"nccl", "rccl", "mpi_", "barrier", "allreduce", "all_reduce", "allgather",
                          "all_gather", "alltoall", "all_to_all", "reduce_scatter"});
}

}  // namespace warpwave::analysis
