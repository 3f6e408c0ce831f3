#include "collector/recording.hpp"

#include <algorithm>
#include <numeric>

#include "trace/reader.hpp"

namespace warpwave::collector {

std::uint64_t Recording::event_count() const { return std::reduce(counts.begin(), counts.end()); }

std::uint64_t Recording::event_bytes() const {
    std::uint64_t bytes = 0;
    for (std::size_t kind = 0; kind < counts.size(); ++kind) {
        bytes += counts[kind] * schema_of(static_cast<records::EventKind>(kind)).record_bytes;
    }
    return bytes;
}

bool Recording::uses_markers_or_openmp() const {
    return std::ranges::any_of(catalog.operation_names, [](const auto& entry) {
        return !records::drives_devices(entry.first.first);
    });
}

Recording read_recording(const std::string& path) {
    trace::Reader reader(path);
    reader.skip_events();
    Recording recording{reader.catalog().process.pid, path, reader.catalog(), reader.counts()};
    recording.facts.process = recording.catalog.process;
    recording.facts.origin = recording.catalog.origin;
    return recording;
}

}  // namespace warpwave::collector
