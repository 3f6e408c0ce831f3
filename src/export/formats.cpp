#include "export/formats.hpp"

#include <array>

#include "export/csv.hpp"

namespace warpwave::exports {

Paths write_format(Format format, const Request& request) {
    constexpr std::array writers{write_csv, write_json, write_perfetto, write_otf2, write_rocpd};
    return writers.at(number(format))(request);
}

std::string_view name_of(Format format) {
    return std::array{"csv", "json", "pftrace", "otf2", "rocpd"}.at(number(format));
}

std::vector<std::string> file_names(Format format) {
    if (format == Format::csv) return csv_names();
    if (format == Format::otf2) return {"results.otf2", "results.def", "results"};
    return {format == Format::rocpd ? "results.db" : "results." + std::string(name_of(format))};
}

}  // namespace warpwave::exports
