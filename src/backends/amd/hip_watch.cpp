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
    if (module_path[0] != '\0') return;
    Dl_info self{};
    if (dladdr(&copies_seen, &self) == 0 || realpath(self.dli_fname, module_path) == nullptr)
        return;
    std::snprintf(std::strrchr(module_path, '/') + 1, NAME_MAX, "%s", records::amd_module);
}

bool is_hip(const char* path) {
    const char* const name = basename(path);
    return std::strstr(name, records::hip_library_stem) == name;
}

int count_copies() {
    int copies = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t, void* count) {
            if (is_hip(object->dlpi_name)) ++*static_cast<int*>(count);
            return 0;
        },
        &copies);
    return copies;
}

void bind_hip() {
    const int errno_before = errno;
    find_module();
    copies_seen = count_copies();
    void* const module = dlopen(module_path, RTLD_NOW);
    void* const bind = module != nullptr ? dlsym(module, "warpwave_bind_hip") : nullptr;
    if (bind != nullptr) {
        reinterpret_cast<void (*)()>(bind)();
    } else {
        std::fprintf(stderr, "warpwave: HIP is not traced: %s\n", dlerror());
    }
    errno = errno_before;
}

[[gnu::constructor]] void on_load() {
    const int errno_before = errno;
    find_module();
    // If we came with a library that was opened locally, a later HIP would not find our function.
    if (Dl_info self{}; dladdr(&copies_seen, &self) != 0) {
        dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    }
    errno = errno_before;
    if (count_copies() > copies_seen) bind_hip();
}

}  // namespace

// Every library's start-up code calls this, if anything defines it, before its own constructors. It
// is meant for gprof, and a program built for that has its own. We wait for HIP's turn: any sooner,
// opening it would run its constructors before those of the caller, which it may need.
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier)
extern "C" void __gmon_start__() {
    if (count_copies() == copies_seen) return;
    Dl_info caller{};
    if (dladdr(__builtin_return_address(0), &caller) != 0 && is_hip(caller.dli_fname)) bind_hip();
}
