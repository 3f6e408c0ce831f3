// The details of a scratch memory event.
#pragma once

#include <stddef.h>
#include <stdint.h>

// C has no empty struct.
typedef struct rocprofiler_scratch_memory_no_args {
    char empty;
} rocprofiler_scratch_memory_no_args;

typedef union rocprofiler_scratch_memory_args_t {
    struct {
        uint64_t dispatch_id;
    } alloc_start;
    struct {
        uint64_t dispatch_id;
        size_t size;
        size_t num_slots;
    } alloc_end;
    struct {
        rocprofiler_scratch_memory_no_args no_args;
    } free_start, free_end, async_reclaim_start, async_reclaim_end;
} rocprofiler_scratch_memory_args_t;
