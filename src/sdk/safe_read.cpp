#include "sdk/safe_read.hpp"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"

namespace warpwave::sdk {
namespace {

// For containers that forbid process_vm_readv. A pipe holds a page at least.
ssize_t read_through_pipe(const void* source, std::span<std::byte> bytes) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return -1;
    const bool is_written = write(ends[1], source, bytes.size()) > 0;
    const ssize_t count = is_written ? read(ends[0], bytes.data(), bytes.size()) : -1;
    close(ends[0]);
    close(ends[1]);
    return count;
}

}  // namespace

bool safe_read(std::uintptr_t address, std::span<std::byte> bytes) {
    if (address == 0) return false;
    const ErrnoGuard errno_guard;
    void* source = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
    const iovec from{source, bytes.size()};
    const iovec to{bytes.data(), bytes.size()};
    // Not getpid(): the main thread may have ended, and then has no memory.
    ssize_t count = process_vm_readv(gettid(), &to, 1, &from, 1, 0);
    if (count < 0 && errno != EFAULT) count = read_through_pipe(source, bytes);
    return count == std::ssize(bytes);
}

std::optional<std::string> safe_read_string(std::uintptr_t address, std::size_t max_length) {
    std::array<char, 512> piece;  // divides a page, so that no read spans two
    std::string text;
    while (text.size() < max_length) {
        const std::uintptr_t next = address + text.size();
        const std::size_t size =
            std::min(piece.size() - next % piece.size(), max_length - text.size());
        if (!safe_read(next, std::as_writable_bytes(std::span(piece).first(size)))) {
            if (text.empty()) return std::nullopt;
            break;
        }
        const std::size_t length = strnlen(piece.data(), size);
        text.append(piece.data(), length);
        if (length < size) break;
    }
    return text;
}

}  // namespace warpwave::sdk
