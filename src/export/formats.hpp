#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "export/request.hpp"

// Each returns the paths that it wrote.
namespace warpwave::exports {

using Paths = std::vector<std::string>;

#define WARPWAVE_WRITER(name) Paths write_##name(const Request& request);
WARPWAVE_FORMATS(WARPWAVE_WRITER)
#undef WARPWAVE_WRITER

// In their order, with blanks between them.
#define WARPWAVE_WORD(name) " " #name
constexpr std::string_view format_choices =
    std::string_view(WARPWAVE_FORMATS(WARPWAVE_WORD)).substr(1);
#undef WARPWAVE_WORD

Paths write_format(Format format, const Request& request);

// As -f has it.
std::string_view name_of(Format format);

// What may follow "<prefix>_" in the paths that it writes.
std::vector<std::string> file_names(Format format);

}  // namespace warpwave::exports
