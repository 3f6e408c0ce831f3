#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// What the command, the back end and the tool library know of OpenMP's events, beyond the
// parameters in apis/ompt.tsv.
namespace warpwave::records {

enum class OpenmpStage : std::uint8_t { not_initialized, initialized, finalized };

struct OpenmpOperation {
    std::string_view name;
    std::string_view category;  // of --ompt-trace
    int callback;               // ompt_callbacks_t
    bool is_scope;              // it has a beginning and an end; the others are instants
};

// By operation id.
constexpr std::array<OpenmpOperation, 30> openmp_operations{{
    {"omp_thread_begin", "thread", 1, false},
    {"omp_thread_end", "thread", 2, false},
    {"omp_parallel_begin", "parallel", 3, false},
    {"omp_parallel_end", "parallel", 4, false},
    {"omp_task_create", "task", 5, false},
    {"omp_task_schedule", "task", 6, false},
    {"omp_implicit_task", "parallel", 7, true},
    {"omp_device_initialize", "device", 12, false},
    {"omp_device_finalize", "device", 13, false},
    {"omp_device_load", "device", 14, false},
    {"omp_sync_region_wait", "sync", 16, true},
    {"omp_mutex_released", "mutex", 17, false},
    {"omp_dependences", "task", 18, false},
    {"omp_task_dependence", "task", 19, false},
    {"omp_work", "parallel", 20, true},
    {"omp_masked", "parallel", 21, true},
    {"omp_sync_region", "sync", 23, true},
    {"omp_lock_init", "mutex", 24, false},
    {"omp_lock_destroy", "mutex", 25, false},
    {"omp_mutex_acquire", "mutex", 26, false},
    {"omp_mutex_acquired", "mutex", 27, false},
    {"omp_nest_lock", "mutex", 28, true},
    {"omp_flush", "sync", 29, false},
    {"omp_cancel", "sync", 30, false},
    {"omp_reduction", "parallel", 31, true},
    {"omp_dispatch", "parallel", 32, false},
    {"omp_target_emi", "target", 33, true},
    {"omp_target_data_op_emi", "target", 34, true},
    {"omp_target_submit_emi", "target", 35, true},
    {"omp_error", "error", 37, false},
}};

// One bit for each operation of the category, which may be "all". 0 for an unknown one.
constexpr std::uint32_t openmp_operations_in(std::string_view category) {
    std::uint32_t bits = 0;
    for (std::size_t id = 0; id < openmp_operations.size(); ++id) {
        if (category == "all" || category == openmp_operations[id].category) bits |= 1U << id;
    }
    return bits;
}

}  // namespace warpwave::records
