// Agents: the host, and every device that runs kernels.
//
// The fields follow AMD's hardware. One that a device has no equivalent of is 0.
#pragma once

#include <rocprofiler-sdk/fwd.h>

ROCPROFILER_EXTERN_C_INIT

typedef enum rocprofiler_agent_version_t {
    ROCPROFILER_AGENT_INFO_VERSION_NONE = 0,
    ROCPROFILER_AGENT_INFO_VERSION_0 = 1,  // rocprofiler_agent_v0_t
    ROCPROFILER_AGENT_INFO_VERSION_LAST = 2,
} rocprofiler_agent_version_t;

// A word of flags or version numbers from AMD's kernel driver. It stands in for the driver's own
// types, whose header is therefore not needed.
typedef union rocprofiler_agent_bits_t {
    uint32_t Value;
} rocprofiler_agent_bits_t;

typedef struct rocprofiler_agent_cache_t {
    uint64_t processor_id_low;  // the first processor that uses the cache
    uint64_t size;              // of the cache in KiB, not of this struct
    uint32_t level;
    uint32_t cache_line_size;
    uint32_t cache_lines_per_tag;
    uint32_t association;  // ways
    uint32_t latency;
    rocprofiler_agent_bits_t type;  // HsaCacheType
} rocprofiler_agent_cache_t;

// A connection between two agents.
typedef struct rocprofiler_agent_io_link_t {
    uint32_t type;  // HSA_IOLINKTYPE
    uint32_t version_major;
    uint32_t version_minor;
    uint32_t node_from;
    uint32_t node_to;
    uint32_t weight;  // relative distance
    uint32_t min_latency;
    uint32_t max_latency;
    uint32_t min_bandwidth;
    uint32_t max_bandwidth;
    uint32_t recommended_transfer_size;
    rocprofiler_agent_bits_t flags;  // HSA_LINKPROPERTY
} rocprofiler_agent_io_link_t;

typedef struct rocprofiler_agent_mem_bank_t {
    uint32_t heap_type;              // HSA_HEAPTYPE
    rocprofiler_agent_bits_t flags;  // HSA_MEMORYPROPERTY
    uint32_t width;                  // of the bus, in bits
    uint32_t mem_clk_max;            // MHz
    uint64_t size_in_bytes;
} rocprofiler_agent_mem_bank_t;

// Which runtimes can use the agent. The spelling of the name is part of the interface.
typedef struct rocprofiler_agent_runtime_visiblity_t {
    uint32_t hsa : 1;
    uint32_t hip : 1;
    uint32_t rccl : 1;
    uint32_t rocdecode : 1;
    uint32_t reserved : 28;
} rocprofiler_agent_runtime_visiblity_t;

// A compute unit (CU) is CUDA's multiprocessor, a wave its warp, and LDS its shared memory.
typedef struct rocprofiler_agent_v0_t {
    uint64_t size;
    rocprofiler_agent_id_t id;  // what records refer to
    rocprofiler_agent_type_t type;

    // How much of each resource the agent has.
    uint32_t cpu_cores_count;
    uint32_t simd_count;
    uint32_t mem_banks_count;  // the length of mem_banks
    uint32_t caches_count;     // the length of caches
    uint32_t io_links_count;   // the length of io_links
    uint32_t cpu_core_id_base;
    uint32_t simd_id_base;
    uint32_t max_waves_per_simd;
    uint32_t lds_size_in_kb;
    uint32_t gds_size_in_kb;
    uint32_t num_gws;
    uint32_t wave_front_size;  // work-items per wave
    uint32_t num_xcc;
    uint32_t cu_count;
    uint32_t array_count;
    uint32_t num_shader_banks;
    uint32_t simd_arrays_per_engine;
    uint32_t cu_per_simd_array;
    uint32_t simd_per_cu;
    uint32_t max_slots_scratch_cu;

    // Which device it is, and where on the PCI bus.
    uint32_t gfx_target_version;
    uint16_t vendor_id;
    uint16_t device_id;
    uint32_t location_id;  // bus << 8 | device << 3 | function
    uint32_t domain;
    uint32_t drm_render_minor;

    // Copy engines, queues, clocks and firmware.
    uint32_t num_sdma_engines;
    uint32_t num_sdma_xgmi_engines;
    uint32_t num_sdma_queues_per_engine;
    uint32_t num_cp_queues;
    uint32_t max_engine_clk_ccompute;          // MHz, of a CPU
    uint32_t max_engine_clk_fcompute;          // MHz, of a GPU
    rocprofiler_agent_bits_t sdma_fw_version;  // HSA_ENGINE_VERSION
    rocprofiler_agent_bits_t fw_version;       // HSA_ENGINE_ID
    rocprofiler_agent_bits_t capability;       // HSA_CAPABILITY
    uint32_t cu_per_engine;
    uint32_t max_waves_per_cu;
    uint32_t family_id;
    uint32_t workgroup_max_size;  // work-items
    uint32_t grid_max_size;       // work-items
    uint64_t local_mem_size;      // bytes of device memory
    uint64_t hive_id;
    uint64_t gpu_id;
    rocprofiler_dim3_t workgroup_max_dim;
    rocprofiler_dim3_t grid_max_dim;
    const rocprofiler_agent_mem_bank_t* mem_banks;
    const rocprofiler_agent_cache_t* caches;
    const rocprofiler_agent_io_link_t* io_links;

    // No string is null.
    const char* name;  // of a GPU, its architecture
    const char* vendor_name;
    const char* product_name;
    const char* model_name;

    // Numbering.
    uint32_t node_id;
    int32_t logical_node_id;       // position among all agents, from 0
    int32_t logical_node_type_id;  // position among the agents of this type, from 0
    rocprofiler_agent_runtime_visiblity_t runtime_visibility;
    rocprofiler_uuid_t uuid;
} rocprofiler_agent_v0_t;

typedef rocprofiler_agent_v0_t rocprofiler_agent_t;

// Each of `agents` points to the struct of that `version`. The agents stay valid for good.
typedef rocprofiler_status_t (*rocprofiler_query_available_agents_cb_t)(
    rocprofiler_agent_version_t version, const void** agents, size_t num_agents, void* user_data);

// Calls `callback` once, on this thread, with all agents, and returns its status. May start the
// installed runtimes to ask them. Pass sizeof(rocprofiler_agent_t) as `agent_size`.
// INVALID_ARGUMENT for an unknown version; INCOMPATIBLE_ABI if the caller's struct is the larger.
ROCPROFILER_API rocprofiler_status_t rocprofiler_query_available_agents(
    rocprofiler_agent_version_t version, rocprofiler_query_available_agents_cb_t callback,
    size_t agent_size, void* user_data);

ROCPROFILER_EXTERN_C_FINI
