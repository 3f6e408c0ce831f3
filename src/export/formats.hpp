#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "export/request.hpp"

// Each returns the paths that it wrote.
namespace warpwave::exports {

using Paths = std::vector<std::string>;

Paths write_csv(const Request& request);
Paths write_json(const Request& request);
Paths write_perfetto(const Request& request);
Paths write_otf2(const Request& request);
Paths write_rocpd(const Request& request);

Paths write_format(Format format, const Request& request);

// As -f has it.
std::string_view name_of(Format format);

// What may follow "<prefix>_" in the paths that it writes.
std::vector<std::string> file_names(Format format);

}  // namespace warpwave::exports
