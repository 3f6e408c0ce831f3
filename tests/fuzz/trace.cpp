#include <zstd.h>

#include "base/varint.hpp"
#include "export/html/report.hpp"
#include "export/summary.hpp"
#include "fuzz/targets.hpp"
#include "trace/format.hpp"

namespace warpwave::fuzz {
namespace {

// No change would get past the checksums. So what does not start as a trace is taken for the sized
// contents of its blocks.
std::string as_trace(std::string_view bytes) {
    if (bytes.starts_with(trace::magic)) return std::string(bytes);
    std::string file = std::string(trace::magic) + std::string("\1\0\0\0", 4);
    while (!bytes.empty()) {
        const std::uint64_t wanted = take_varint(bytes);
        const std::string_view contents = bytes.substr(0, wanted);
        bytes.remove_prefix(contents.size());
        std::string frame(ZSTD_compressBound(contents.size()), '\0');
        const auto length = static_cast<std::uint32_t>(
            ZSTD_compress(frame.data(), frame.size(), contents.data(), contents.size(), -5));
        file.append(reinterpret_cast<const char*>(&length), sizeof length).append(frame, 0, length);
    }
    return file;
}

}  // namespace

void trace(std::string_view bytes) {
    const analysis::Timeline timeline =
        analysis::open_timeline({write_file("t.wwt", as_trace(bytes))});
    exports::summary(analysis::study_of(timeline.sources, {}));
    exports::html::report(timeline, {});
}

}  // namespace warpwave::fuzz
