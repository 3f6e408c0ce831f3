#include "export/formats.hpp"

#include <array>

#include "export/csv.hpp"

namespace warpwave::exports {

Paths write_format(Format format, const Request& request) {
#define WRITER(name) write_##name,
    constexpr std::array writers{WARPWAVE_FORMATS(WRITER)};
    return writers.at(number(format))(request);
}

std::string_view name_of(Format format) {
#define NAME(name) #name,
    return std::array{WARPWAVE_FORMATS(NAME)}.at(number(format));
}

std::vector<std::string> file_names(Format format) {
    if (format == Format::csv) return csv_names();
    if (format == Format::otf2) return {"results.otf2", "results.def", "results"};
    return {format == Format::rocpd ? "results.db" : "results." + std::string(name_of(format))};
}

}  // namespace warpwave::exports
