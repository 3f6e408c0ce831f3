#pragma once

#include <cstdint>
#include <string>

#include "base/ids.hpp"

// The definitions that say what the instructions of samples and counts are. As with the others:
// append, and never reorder.
namespace warpwave::records {

// A code object that samples or counts refer to. Its attachments and instructions follow it.
struct Code {
    // What its image is, and what an offset into it means.
    enum class Format : std::uint8_t {
        listed,    // it has no image, and all its instructions are defined; an offset is an index
        host_elf,  // an offset is an address of the ELF file, less `first_address`
        amd_elf,   // likewise
        cubin,     // an offset counts bytes from the start of the image
    };

    CodeObjectId id{};
    AgentId agent{};
    Format format{};
    std::string name;  // for people
    std::uint64_t first_address = 0;

    static void fields(auto& self, auto& visit) {
        visit(self.id, self.agent, self.format, self.name, self.first_address);
    }
};

// One piece of a file that the trace keeps. The pieces of a file come in order.
struct Attachment {
    enum class Kind : std::uint8_t { image, source, disassembly, thread_trace };

    static constexpr std::size_t most_bytes = 256 << 10;  // in one piece

    Kind kind{};
    std::uint64_t owner = 0;  // a code object, or the dispatch of a thread trace
    std::string name;         // of a source, as instructions give it
    std::uint64_t size_bytes = 0;
    std::uint64_t offset = 0;
    std::string bytes;

    static void fields(auto& self, auto& visit) {
        visit(self.kind, self.owner, self.name, self.size_bytes, self.offset, self.bytes);
    }
};

// What is not known of it is empty or 0.
struct Instruction {
    CodeObjectId object{};
    std::uint64_t offset = 0;
    std::string function;
    std::string text;
    std::string file;
    std::uint32_t line = 0;

    static void fields(auto& self, auto& visit) {
        visit(self.object, self.offset, self.function, self.text, self.file, self.line);
    }
};

// These two are numbered as the tool API's.
enum class SamplingMethod : std::uint8_t { none, stochastic, host_trap };
enum class SamplingUnit : std::uint8_t { none, instructions, cycles, microseconds };

// As the command's flags spell them; empty for none.
constexpr const char* name_of(SamplingMethod method) {
    if (method == SamplingMethod::none) return "";
    return method == SamplingMethod::stochastic ? "stochastic" : "host_trap";
}

constexpr const char* name_of(SamplingUnit unit) {
    if (unit == SamplingUnit::none) return "";
    if (unit == SamplingUnit::instructions) return "instructions";
    return unit == SamplingUnit::cycles ? "cycles" : "time";
}

// How the program counters of one agent are sampled.
struct Sampling {
    AgentId agent{};
    SamplingMethod method{};
    SamplingUnit unit{};
    std::uint64_t interval = 0;
    bool wants_dispatch_ids = true;  // even if kernels must be serialized for that

    static void fields(auto& self, auto& visit) {
        visit(self.agent, self.method, self.unit, self.interval, self.wants_dispatch_ids);
    }
};

}  // namespace warpwave::records
