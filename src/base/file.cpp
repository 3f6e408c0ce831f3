#include "base/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/process.hpp"

namespace warpwave {

File::File(const std::string& path, int open_flags, unsigned mode)
    : descriptor_(open(path.c_str(), open_flags | O_CLOEXEC, mode)) {
    if (descriptor_ < 0) throw_errno((open_flags & O_CREAT) != 0 ? "create" : "open", path);
    path_ = path;
}

File File::in_memory(const char* name) {
    const int descriptor = memfd_create(name, MFD_CLOEXEC);
    if (descriptor < 0) throw_errno("create a file in memory for", name);
    return {descriptor, name};
}

// Not every file system has O_TMPFILE.
File File::unlinked(const std::string& folder, std::string name) {
    std::string path = folder + "/.warpwave-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) throw_errno("create", name);
    unlink(path.c_str());
    return {descriptor, std::move(name)};
}

File::~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

std::size_t File::size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) throw_errno("examine", path_);
    return status.st_size;
}

std::size_t File::read(void* data, std::size_t size) const {
    std::size_t done = 0;
    while (done < size) {
        const ssize_t count = ::read(descriptor_, static_cast<char*>(data) + done, size - done);
        if (count == 0) break;
        if (count < 0 && errno != EINTR) throw_errno("read", path_);
        if (count > 0) done += count;
    }
    return done;
}

void File::write(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) throw_errno("write", path_);
        if (count > 0) bytes.remove_prefix(count);
    }
}

// Passing the process's file size limit would be a SIGXFSZ.
int File::reserve(std::size_t size) const {
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
    int error = EINTR;
    while (error == EINTR) error = posix_fallocate(descriptor_, 0, static_cast<off_t>(size));
    return error;
}

void File::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) throw_errno("write", path_);
}

void File::lock() const {
    if (!try_lock()) throw_errno("lock", path_);
}

// Whoever only asks about the lock holds it too, for a moment and shared.
bool File::try_lock() const {
    constexpr int most_attempts = 1000;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
        if (is_locked_elsewhere()) return false;
        sleep_ns(ns_per_ms);
    }
    return false;
}

bool File::is_locked_elsewhere() const {
    if (flock(descriptor_, LOCK_SH | LOCK_NB) != 0) return true;
    flock(descriptor_, LOCK_UN);
    return false;
}

Mapping::Mapping(const File& file, InChild in_child)
    : size_(file.size()),
      data_(static_cast<char*>(
          mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0))) {
    if (data_ == MAP_FAILED) throw_errno("map", file.path());
    if (in_child == InChild::absent) madvise(data_, size_, MADV_DONTFORK);
}

Mapping::~Mapping() { munmap(data_, size_); }

std::optional<std::string> read_small_file(const std::string& path, std::size_t max_bytes) {
    try {
        const File file(path, O_RDONLY);
        std::string contents;
        char piece[4096];
        while (const std::size_t size =
                   file.read(piece, std::min(sizeof piece, max_bytes - contents.size()))) {
            contents.append(piece, size);
        }
        return contents;
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::string temporary_folder() {
    const std::string chosen = environment_variable("TMPDIR");
    return chosen.empty() ? "/tmp" : chosen;
}

}  // namespace warpwave
