// The types that ROCTx functions take.
#pragma once

#include <stdint.h>

typedef uint64_t roctx_range_id_t;   // from 1
typedef uint64_t roctx_thread_id_t;  // as gettid() returns it

// What the HSA and HIP headers call hsa_agent_t and *hipStream_t.
struct hsa_agent_s;
struct ihipStream_t;
