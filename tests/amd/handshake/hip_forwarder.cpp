// Stands in for AMD's build of HIP, whose exports call through tables that it offers at their first
// use. The tables hold the functions of the real HIP in $TEST_REAL_HIP.
#include <dlfcn.h>
#include <rocprofiler-sdk/hip/api_id.h>

#include <cstring>

#include "programs/scenario.hpp"
#include "register.hpp"

#define COMPILER_FUNCTIONS(X)                         \
    X(compiler, COMPILER, __hipPopCallConfiguration)  \
    X(compiler, COMPILER, __hipPushCallConfiguration) \
    X(compiler, COMPILER, __hipRegisterFatBinary)     \
    X(compiler, COMPILER, __hipRegisterFunction)      \
    X(compiler, COMPILER, __hipUnregisterFatBinary)
#define RUNTIME_FUNCTIONS(X)             \
    X(runtime, RUNTIME, hipLaunchKernel) \
    X(runtime, RUNTIME, hipMalloc)       \
    X(runtime, RUNTIME, hipMemcpy)       \
    X(runtime, RUNTIME, hipStreamCreate) \
    X(runtime, RUNTIME, hipStreamSynchronize)

namespace {

void* real_function(const char* name) {
    static void* const library = dlopen(std::getenv("TEST_REAL_HIP"), RTLD_NOW);
    REQUIRE(library != nullptr);
    return dlsym(library, name);
}

const Table& offered(const char* name, Table& table) {
    const Table before = table;
    CHECK(offer_table(name, 60400, &table));
    std::printf("%s_changed %d\n", name, std::memcmp(&table, &before, sizeof table) != 0);
    return table;
}

#define FILL(table, KIND, name) \
    table.functions[ROCPROFILER_HIP_##KIND##_API_ID_##name] = real_function(#name);

const Table& compiler_table() {
    static Table compiler{.size = Table::bytes_for(ROCPROFILER_HIP_COMPILER_API_ID_LAST)};
    static const Table& ready = []() -> const Table& {
        COMPILER_FUNCTIONS(FILL)
        return offered("hip_compiler", compiler);
    }();
    return ready;
}

const Table& runtime_table() {
    constexpr uint64_t bytes_in_hip_6_4 = 3800;
    static Table runtime{.size = bytes_in_hip_6_4};
    static const Table& ready = []() -> const Table& {
        RUNTIME_FUNCTIONS(FILL)
        return offered("hip", runtime);
    }();
    return ready;
}

}  // namespace

// Ten words hold the arguments of any of these functions.
#define EXPORT(table, KIND, name)                                                                \
    extern "C" long name(long a, long b, long c, long d, long e, long f, long g, long h, long i, \
                         long j) {                                                               \
        return table##_table().get<decltype(name)>(ROCPROFILER_HIP_##KIND##_API_ID_##name)(      \
            a, b, c, d, e, f, g, h, i, j);                                                       \
    }

COMPILER_FUNCTIONS(EXPORT)  // NOLINT(clang-diagnostic-reserved-identifier)
RUNTIME_FUNCTIONS(EXPORT)
