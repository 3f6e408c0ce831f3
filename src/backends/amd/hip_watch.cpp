// A library that loads the AMD module once HIP is there, before HIP's first call. It is preloaded
// into programs that may never use HIP, so it holds nothing else and needs only the C library.
#include <dlfcn.h>
#include <link.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "records/hooks.hpp"

namespace {

namespace records = warpwave::records;

// The dynamic linker's lock guards both.
int copies_seen = 0;
char module_path[PATH_MAX + NAME_MAX] = {};

// Resolved at once: the linker may know this library by a relative path.
void find_module() {
    Dl_info self{};
    if (dladdr(&copies_seen, &self) == 0 || realpath(self.dli_fname, module_path) == nullptr)
        return;
    std::snprintf(std::strrchr(module_path, '/') + 1, NAME_MAX, "%s", records::amd_module);
}

int count_hip(dl_phdr_info* object, std::size_t /*size*/, void* count) {
    const char* const name = basename(object->dlpi_name);
    if (std::strstr(name, records::hip_library_stem) == name) ++*static_cast<int*>(count);
    return 0;
}

void bind_hip() {
    void* const module = dlopen(module_path, RTLD_NOW);
    void* const bind = module != nullptr ? dlsym(module, "warpwave_bind_hip") : nullptr;
    if (bind != nullptr) return reinterpret_cast<void (*)()>(bind)();
    std::fprintf(stderr, "warpwave: HIP is not traced: %s\n", dlerror());
}

[[gnu::constructor]] void look_for_hip() {
    const int errno_before = errno;
    if (module_path[0] == '\0') find_module();
    int copies = 0;
    dl_iterate_phdr(count_hip, &copies);
    if (copies > copies_seen) {
        copies_seen = copies;
        bind_hip();
    }
    errno = errno_before;
}

}  // namespace

// Every library's start-up code calls this, if anything defines it, before its own constructors. It
// is meant for gprof, and a program built for that has its own.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __gmon_start__() { look_for_hip(); }
