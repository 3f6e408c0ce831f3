#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "records/definitions.hpp"

// Puts into the trace what is needed to read samples and counts on another machine.
namespace warpwave::runtime {

// What a back end knows of a code object. The collector works out the rest from the image.
struct StoredCode {
    struct Source {
        std::string name;
        std::string text;
    };

    records::Code code;
    std::string image;
    std::vector<Source> sources;  // those that are in no file
    std::vector<records::Instruction> instructions;
};

// Call it before the first sample or count in the object is delivered. It asks for the description
// once, and only if the command looks into kernels. It runs no tool's code, but may wait for the
// collector as any record does.
void store_code(CodeObjectId id, const std::function<StoredCode()>& describe) noexcept;

// For what only a trace has use for. Without a recorder, it does nothing.
void store_definition(const records::Definition& definition);

// The recorder must have been started.
void store_attachment(records::Attachment::Kind kind, std::uint64_t owner, const std::string& name,
                      std::string_view bytes);

}  // namespace warpwave::runtime
