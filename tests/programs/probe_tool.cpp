// A tool that prints each step of its life under the name of its file, so that copies of it are
// different tools. One whose name holds "declining" declines.
#include <dlfcn.h>
#include <rocprofiler-sdk/registration.h>

#include <cstdio>
#include <cstring>

namespace {

const char* own_name() {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(own_name), &self);
    return basename(self.dli_fname);
}

struct Lifetime {
    ~Lifetime() { is_over = true; }

    static inline bool is_over = false;
};
const Lifetime of_static_objects;

int initialize(rocprofiler_client_finalize_t /*finalize*/, void* /*tool_data*/) {
    std::printf("initialize %s\n", own_name());
    return 0;
}

void finalize(void* /*tool_data*/) {
    std::printf("finalize %s%s\n", own_name(), Lifetime::is_over ? " too late" : "");
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t priority,
    rocprofiler_client_id_t* /*client*/) {
    std::printf("configure %s as %u\n", own_name(), priority);
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize};
    return std::strstr(own_name(), "declining") != nullptr ? nullptr : &result;
}
