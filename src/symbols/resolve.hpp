#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "base/clock.hpp"
#include "symbols/object_resolver.hpp"
#include "trace/reader.hpp"

// From the offsets of samples and counts to functions, instructions and source lines.
namespace warpwave::symbols {

// The instructions that have samples or counts.
struct Hits {
    struct Object {
        std::unordered_set<std::uint64_t> offsets;
        std::uint64_t weight = 0;
    };

    void add(CodeObjectId object, std::uint64_t offset, std::uint64_t weight);

    std::unordered_map<CodeObjectId, Object> objects;
};

struct TimeLimits {
    std::uint64_t object_ns = 60'000 * ns_per_ms;
    // After this, the objects that are left get only their functions and lines.
    std::uint64_t disassembly_ns = 120'000 * ns_per_ms;
};

// For the collector: defines what the trace lacks in order to be read without any library, tool or
// file. It opens the source files that the images name. Throws an Error if the trace is unreadable.
void resolve_for_storing(const std::string& trace_path, const Define& define,
                         const TimeLimits& limits = {});

// For a reader that has reached the end: adds to its catalog what the collector could not find out
// and this machine can. It opens no file that the trace names.
void resolve_what_is_missing(trace::Reader& reader, const Hits& hits);

// One sentence for each library or tool that was missed, with the remedy.
std::vector<std::string> missing_tools(const trace::Catalog& catalog);

// In which children hand over their definitions. What follows a cut is ignored.
Define define_into(const File& output);
void read_definitions(std::string_view output, const Define& define);

}  // namespace warpwave::symbols
