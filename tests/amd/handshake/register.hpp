#pragma once

#include <cstdint>

// The entry point of rocprofiler-register, through which AMD's libraries offer their tables.
// Gives 0 if a profiler took them.
extern "C" int rocprofiler_register_library_api_table(const char* name, uint32_t (*import)(),
                                                      uint32_t version, void** tables,
                                                      uint64_t table_count, uint64_t* id);

inline int offer_table(const char* name, uint32_t version, void* table) {
    uint64_t id = 0;
    return rocprofiler_register_library_api_table(name, nullptr, version, &table, 1, &id);
}

// All but HSA's are their size in bytes, then a function for each operation in the order of ids.
struct Table {
    template <typename Function>
    void set(int operation, Function* function) {
        functions[operation] = reinterpret_cast<void*>(function);
    }

    template <typename Function>
    Function* get(int operation) const {
        return reinterpret_cast<Function*>(functions[operation]);
    }

    static constexpr uint64_t bytes_for(uint64_t count) { return 8 + 8 * count; }

    uint64_t size = 0;
    void* functions[512] = {};
};
