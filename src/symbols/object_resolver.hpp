#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "trace/reader.hpp"

namespace warpwave::symbols {

using Define = std::function<void(const records::Definition&)>;

// What is to be found out about one code object.
struct Task {
    records::Code code;
    std::vector<std::uint64_t> offsets;  // sorted
    bool finds_lines = true;
    bool finds_text = true;
    bool reads_sources = false;
    std::string nvdisasm;  // empty if there is none
    std::uint64_t nvdisasm_limit_ns = 0;
};

// Libraries may crash on a damaged image, so this belongs in a Child. It defines each finding as
// soon as it is made, and an instruction again when more is known. The last is the resolution.
void resolve_object(const Task& task, trace::Reader& reader, const Define& define);

// Says that an object's instructions are not all known.
records::Notice warning_on(const records::Code& code, std::string_view reason);

records::Attachment attachment_of(CodeObjectId object, const trace::Resolution& resolution);

}  // namespace warpwave::symbols
