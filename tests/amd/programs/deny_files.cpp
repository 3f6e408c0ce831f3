// Preloaded, it fails the opening of the files in TEST_DENIED_FILES as a control group would.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dlfcn.h>
#include <fcntl.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <string>

extern "C" int open(const char* path, int flags, ...) {
    static auto* const next = reinterpret_cast<decltype(&open)>(dlsym(RTLD_NEXT, "open"));
    const char* denied = std::getenv("TEST_DENIED_FILES");
    const auto framed = [](const char* text) { return std::string(":").append(text) + ':'; };
    if (denied != nullptr && framed(denied).find(framed(path)) != std::string::npos) {
        errno = EPERM;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return next(path, flags, mode);
}

extern "C" [[gnu::alias("open")]] int open64(const char* path, int flags, ...);
