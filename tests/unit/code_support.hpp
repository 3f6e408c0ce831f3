#pragma once

#include <fcntl.h>

#include <cstdlib>
#include <optional>

#include "base/process.hpp"
#include "symbols/resolve.hpp"
#include "trace/writer.hpp"
#include "unit/support.hpp"

namespace warpwave::testing {

inline std::string contents_of(const std::string& path) { return read_small_file(path).value(); }

inline void write_file(const std::string& path, std::string_view text, unsigned mode = 0644) {
    std::filesystem::create_directories(std::filesystem::path(path).parent_path());
    File(path, O_WRONLY | O_CREAT | O_TRUNC, mode).write(text);
}

// While it exists, a script stands in for nvdisasm.
class FakeNvdisasm {
  public:
    FakeNvdisasm(const TemporaryFolder& folder, const std::string& commands) {
        write_file(folder / "bin/nvdisasm", "#!/bin/sh\n" + commands + "\n", 0755);
        set_environment_variable("PATH", folder / "bin:" + path_);
    }
    FakeNvdisasm(const FakeNvdisasm&) = delete;
    FakeNvdisasm& operator=(const FakeNvdisasm&) = delete;
    ~FakeNvdisasm() { set_environment_variable("PATH", path_); }

  private:
    std::string path_ = environment_variable("PATH");
};

// Writes a trace as a profiled process and the collector would.
class TraceMaker {
  public:
    explicit TraceMaker(std::string path) : path_(std::move(path)), writer_(path_) {}

    void define(const records::Definition& definition) { writer_.define(definition); }

    void attach(records::Attachment::Kind kind, std::uint64_t owner, const std::string& name,
                std::string_view bytes) {
        constexpr std::size_t step = records::Attachment::most_bytes;
        for (std::size_t offset = 0; offset < bytes.size(); offset += step) {
            define(records::Attachment{kind, owner, name, bytes.size(), offset,
                                       std::string(bytes.substr(offset, step))});
        }
    }

    template <typename Event>
    void write(const std::vector<Event>& events) {
        writer_.write_events(Event::kind, std::as_bytes(std::span(events)));
    }

    void resolve(const symbols::TimeLimits& limits = {}) {
        writer_.flush();
        symbols::resolve_for_storing(
            path_, [this](const records::Definition& found) { define(found); }, limits);
    }

    void cut_off() { writer_.close(); }

    void finish() {
        define(records::Ending{});
        writer_.close();
    }

  private:
    std::string path_;
    trace::Writer writer_;
};

}  // namespace warpwave::testing
