#include "export/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <random>

#include "base/error.hpp"

namespace warpwave::exports {
namespace {

File open_output(const std::string& path, std::optional<Draft>& draft) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
        return {path, O_WRONLY | O_CREAT};
    }
    const int descriptor =
        open(draft.emplace(path).path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) throw_errno("create", path);
    return {descriptor, path};
}

}  // namespace

// Hosts that share a file system have the same pids, hence the random number.
Draft::Draft(std::string final_path)
    : final_path_(std::move(final_path)),
      path_(std::filesystem::path(final_path_)
                .replace_filename(
                    fmt::format(".warpwave-{}-{:08x}.part", getpid(), std::random_device()()))) {}

Draft::~Draft() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

void Draft::publish() const {
    if (std::rename(path_.c_str(), final_path_.c_str()) != 0) throw_errno("create", final_path_);
}

OutputFile::OutputFile(const std::string& path) : file_(open_output(path, draft_)) {}

void OutputFile::await_writing() {
    if (writing_.valid()) writing_.get();
}

// The kernel takes up to half as long to store the bytes as we do to make them.
void OutputFile::make_room(std::size_t size) {
    constexpr std::size_t usual_bytes = 1 << 20;
    await_writing();
    buffer_.swap(leaving_);
    if (const std::string_view full(leaving_.data(), std::exchange(used_, 0)); !full.empty()) {
        writing_ = std::async([this, full] { file_.write(full); });
    }
    buffer_.resize(std::max(size, usual_bytes));
}

void OutputFile::flush() {
    await_writing();
    file_.write({buffer_.data(), std::exchange(used_, 0)});
}

void OutputFile::close() {
    flush();
    file_.close();
    if (draft_) draft_->publish();
}

}  // namespace warpwave::exports
