// The functions of libc and libdrm through which the runtimes reach the driver.

// Either would make the headers define or rename the functions below.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstdarg>
#include <string_view>

#include "driver.hpp"
#include "support.hpp"

namespace {

using stand_in::Driver;

template <class Function>
Function* next(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

class Path {
  public:
    explicit Path(const char* given) : given_(given), redirected_(stand_in::redirected(given)) {}

    const char* get() const { return redirected_.empty() ? given_ : redirected_.c_str(); }

  private:
    const char* given_;
    std::string redirected_;
};

int open_device() { return Driver::of_this_process().memory().open_file(); }

int open_file(int folder, const char* path, int flags, va_list rest) {
    static auto* const real = next<int(int, const char*, int, ...)>("openat");
    const std::string_view name = path;
    if (name == "/dev/kfd" || name.starts_with("/dev/dri/renderD")) return open_device();
    const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    return real(folder, Path(path).get(), flags, has_mode ? va_arg(rest, mode_t) : 0);
}

}  // namespace

extern "C" {

int open(const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int descriptor = open_file(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return descriptor;
}

int openat(int folder, const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int descriptor = open_file(folder, path, flags, rest);
    va_end(rest);
    return descriptor;
}

FILE* fopen(const char* path, const char* mode) {
    static auto* const real = next<FILE*(const char*, const char*)>("fopen");
    return real(Path(path).get(), mode);
}

[[gnu::alias("open")]] int open64(const char* path, int flags, ...);
[[gnu::alias("openat")]] int openat64(int folder, const char* path, int flags, ...);
[[gnu::alias("fopen")]] FILE* fopen64(const char* path, const char* mode);

DIR* opendir(const char* path) {
    static auto* const real = next<DIR*(const char*)>("opendir");
    return real(Path(path).get());
}

int ioctl(int descriptor, unsigned long request, ...) noexcept {
    static auto* const real = next<int(int, unsigned long, ...)>("ioctl");
    va_list rest;
    va_start(rest, request);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    Driver* driver = _IOC_TYPE(request) == AMDKFD_IOCTL_BASE ? Driver::behind(descriptor) : nullptr;
    if (driver == nullptr) return real(descriptor, request, argument);
    const int error = driver->ioctl(request, argument);
    if (error == 0) return 0;
    errno = error;
    return -1;
}

int drmOpenRender(int /*minor*/) { return open_device(); }

int drmClose(int descriptor) { return close(descriptor); }

int amdgpu_device_initialize(int /*descriptor*/, uint32_t* major, uint32_t* minor,
                             amdgpu_device_handle* device) {
    *major = 3;
    *minor = 57;
    *device = reinterpret_cast<amdgpu_device_handle>(&Driver::of_this_process());
    return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle /*device*/) { return 0; }

int amdgpu_device_get_fd(amdgpu_device_handle /*device*/) { return open_device(); }

const char* amdgpu_get_marketing_name(amdgpu_device_handle /*device*/) { return "KFD stand-in"; }

int amdgpu_query_gpu_info(amdgpu_device_handle /*device*/, amdgpu_gpu_info* info) {
    *info = {};
    info->family_id = AMDGPU_FAMILY_AI;
    info->gpu_counter_freq = 1'000'000 / stand_in::gpu_tick_ns;  // in kHz
    return 0;
}

}  // extern "C"
