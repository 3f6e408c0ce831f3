#include "export/thread_traces.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "trace/reader.hpp"

namespace warpwave::exports {

std::vector<std::string> write_thread_traces(const std::string& trace_path,
                                             const std::string& prefix) {
    constexpr auto kind = records::Attachment::Kind::thread_trace;
    trace::Reader reader(trace_path);
    while (reader.next_events()) {
    }
    std::vector<std::string> paths;
    for (const std::uint64_t dispatch : reader.files().owners(kind)) {
        // One that lacks its end still decodes, and says so.
        const trace::StoredFile* const stored = reader.files().find(kind, dispatch);
        if (stored == nullptr || stored->present_bytes == 0) continue;
        File file(fmt::format("{}_dispatch_{}.att", prefix, dispatch),
                  O_WRONLY | O_CREAT | O_TRUNC);
        reader.files().read(*stored, [&](std::string_view piece) { file.write(piece); });
        file.close();
        paths.push_back(file.path());
    }
    return paths;
}

}  // namespace warpwave::exports
