#pragma once

#include <cstddef>
#include <cstring>
#include <future>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

// A result gets its name only when it is whole. Failures throw an Error that has that name.
namespace warpwave::exports {

// A free name beside a result's, for a file or a folder. What it holds is removed unless published.
class Draft {
  public:
    explicit Draft(std::string final_path);
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    const std::string& path() const { return path_; }

    // A file replaces a file, and a folder only an empty one.
    void publish() const;

  private:
    std::string final_path_;
    std::string path_;
};

// A buffered file. A pipe or a device that has its name is written to, and not replaced.
class OutputFile {
  public:
    explicit OutputFile(const std::string& path);

    const std::string& path() const { return file_.path(); }

    void write(std::string_view bytes) {
        if (bytes.empty()) return;
        std::memcpy(room(bytes.size()), bytes.data(), bytes.size());
        used_ += bytes.size();
    }

    // Where at most `size` bytes may be put. They count once wrote_until() has been given their
    // end.
    char* room(std::size_t size) {
        if (size > buffer_.size() - used_) make_room(size);
        return buffer_.data() + used_;
    }
    void wrote_until(const char* end) { used_ = end - buffer_.data(); }

    void flush();

    // Without this call, the file is discarded.
    void close();

  private:
    void make_room(std::size_t size);
    void await_writing();

    std::optional<Draft> draft_;
    File file_;
    std::vector<char> buffer_;
    std::size_t used_ = 0;
    std::vector<char> leaving_;  // what another thread is writing
    std::future<void> writing_;  // last, so that it is waited for first
};

}  // namespace warpwave::exports
