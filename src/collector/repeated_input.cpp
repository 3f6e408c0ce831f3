#include "collector/repeated_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "base/process.hpp"

namespace warpwave::collector {
namespace {

using Chunk = std::array<char, 64 << 10>;

bool has_input(const File& file) {
    pollfd question{file.descriptor(), POLLIN, 0};
    return poll(&question, 1, 0) > 0;
}

}  // namespace

RepeatedInput::RepeatedInput() {
    struct stat status {};
    if (fstat(STDIN_FILENO, &status) != 0) return;
    if (S_ISREG(status.st_mode)) file_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) return;
    kept_.emplace(
        File::unlinked(temporary_folder(), "a copy of standard input in " + temporary_folder()));
    source_.emplace(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input");
}

void RepeatedInput::begin_run() {
    if (file_start_) lseek(STDIN_FILENO, *file_start_, SEEK_SET);
    if (!kept_) return;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw_errno("create a pipe for", "standard input");
    const File reading_end(ends[0], "pipe");
    to_program_.emplace(ends[1], "pipe");
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    fcntl(ends[1], F_SETPIPE_SZ, 1 << 20);  // it is filled only every few milliseconds
    dup2(reading_end.descriptor(), STDIN_FILENO);
    fed_bytes_ = 0;
}

// False if nothing has come.
bool RepeatedInput::take_from_source() {
    if (!source_ || !has_input(*source_)) return false;
    Chunk chunk;
    const ssize_t size = read(source_->descriptor(), chunk.data(), chunk.size());
    if (size == 0 || (size < 0 && errno != EAGAIN)) source_.reset();
    if (size <= 0) return false;
    try {
        kept_->write({chunk.data(), static_cast<std::size_t>(size)});
        kept_bytes_ += size;
    } catch (const Error& error) {
        print_message(std::string("the program's input is cut short: ") + error.what());
        source_.reset();
    }
    return true;
}

void RepeatedInput::feed() {
    constexpr int most_chunks = 16;  // or the records would wait
    for (int count = 0; count < most_chunks && to_program_; ++count) {
        if (fed_bytes_ >= kept_bytes_ && !take_from_source()) {
            if (!source_) to_program_.reset();
            return;
        }
        Chunk chunk;
        const ssize_t size = pread(kept_->descriptor(), chunk.data(), chunk.size(), fed_bytes_);
        const ssize_t fed = size > 0 ? write(to_program_->descriptor(), chunk.data(), size) : 0;
        if (fed < 0 && errno == EPIPE) to_program_.reset();
        if (fed <= 0) return;
        fed_bytes_ += fed;
    }
}

}  // namespace warpwave::collector
