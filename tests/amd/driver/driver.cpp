#include "driver.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "counters.hpp"
#include "sampling.hpp"
#include "support.hpp"

namespace stand_in {
namespace {

constexpr int unknown_request = ENOTTY;

// Requests that the headers of Linux 6.1 lack.
constexpr unsigned export_to_processes = 0x81;
constexpr unsigned linuxs_profiler = 0x28;
constexpr unsigned pc_sampling = 0x85;
constexpr unsigned amds_profiler = 0x86;

std::atomic<Driver*> latest_driver;

template <class Arguments>
Arguments& as(void* argument) {
    return *static_cast<Arguments*>(argument);
}

void read_clocks(kfd_ioctl_get_clock_counters_args& clocks) {
    clocks.cpu_clock_counter = clocks.system_clock_counter = host_time_ns();
    clocks.gpu_clock_counter = gpu_ticks(clocks.system_clock_counter);
    clocks.system_clock_freq = 1'000'000'000;
}

void describe_tiling(kfd_ioctl_get_tile_config_args& tiling) {
    tiling.num_tile_configs = tiling.num_macro_tile_configs = 0;
    tiling.gb_addr_config = 0x2a114042;
}

// A negative mode asks for the current one.
int set_page_fault_retry(kfd_ioctl_set_xnack_mode_args& mode) {
    static std::atomic<int> current{0};
    if (mode.xnack_enabled >= 0) current = mode.xnack_enabled;
    mode.xnack_enabled = current;
    return 0;
}

}  // namespace

Driver& Driver::of_this_process() {
    static std::mutex mutex;
    const auto is_current = [] {
        return latest_driver != nullptr && latest_driver.load()->process_ == getpid();
    };
    if (!is_current()) {
        const std::lock_guard lock(mutex);
        if (!is_current()) latest_driver = new Driver;
    }
    return *latest_driver;
}

Driver* Driver::behind(int descriptor) {
    Driver* driver = latest_driver;
    return driver != nullptr && driver->memory_.is_file(descriptor) ? driver : nullptr;
}

int Driver::ioctl(unsigned long request, void* argument) {
    if (process_ != getpid()) return EBADF;
    // Only the number counts: the size, which is also part of a request, grows between releases.
    for (const auto group : {&Driver::event_ioctl, &Driver::memory_ioctl, &Driver::queue_ioctl,
                             &Driver::device_ioctl}) {
        const int error = (this->*group)(_IOC_NR(request), argument);
        if (error != unknown_request) return error;
    }
    return EINVAL;
}

int Driver::event_ioctl(unsigned number, void* argument) {
    switch (number) {
        case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
            return events_.create(as<kfd_ioctl_create_event_args>(argument));
        case _IOC_NR(AMDKFD_IOC_DESTROY_EVENT):
            return events_.destroy(as<kfd_ioctl_destroy_event_args>(argument).event_id);
        case _IOC_NR(AMDKFD_IOC_SET_EVENT):
            return events_.set(as<kfd_ioctl_set_event_args>(argument).event_id);
        case _IOC_NR(AMDKFD_IOC_RESET_EVENT):
            return events_.reset(as<kfd_ioctl_reset_event_args>(argument).event_id);
        case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
            return events_.wait(as<kfd_ioctl_wait_events_args>(argument));
        default:
            return unknown_request;
    }
}

int Driver::memory_ioctl(unsigned number, void* argument) {
    switch (number) {
        case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
            describe_apertures(as<kfd_ioctl_get_process_apertures_new_args>(argument));
            return 0;
        case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
            memory_.allocate(as<kfd_ioctl_alloc_memory_of_gpu_args>(argument));
            return 0;
        case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
            memory_.free(as<kfd_ioctl_free_memory_of_gpu_args>(argument).handle);
            return 0;
        case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
        case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): {
            // The two have one layout. Every GPU sees all memory all the time.
            auto& request = as<kfd_ioctl_map_memory_to_gpu_args>(argument);
            request.n_success = request.n_devices;
            return 0;
        }
        case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
            as<kfd_ioctl_get_available_memory_args>(argument).available = uint64_t{4} << 30;
            return 0;
        case export_to_processes:      // of which none can import it
        case _IOC_NR(AMDKFD_IOC_SVM):  // whose pages never migrate
        case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
        case _IOC_NR(AMDKFD_IOC_SET_MEMORY_POLICY):
        case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
            return 0;
        default:
            return unknown_request;
    }
}

int Driver::queue_ioctl(unsigned number, void* argument) {
    switch (number) {
        case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE): {
            auto& request = as<kfd_ioctl_create_queue_args>(argument);
            const auto gpu = std::ranges::find(gpu_ids_, request.gpu_id);
            if (gpu == gpu_ids_.end()) return EINVAL;
            scheduler_.create_queue(request, gpu - gpu_ids_.begin());
            return 0;
        }
        case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
            scheduler_.destroy_queue(as<kfd_ioctl_destroy_queue_args>(argument).queue_id);
            return 0;
        case _IOC_NR(AMDKFD_IOC_ALLOC_QUEUE_GWS):
            as<kfd_ioctl_alloc_queue_gws_args>(argument).first_gws = 0;
            return 0;
        case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE):
        case _IOC_NR(AMDKFD_IOC_SET_CU_MASK):
            return 0;
        default:
            return unknown_request;
    }
}

int Driver::device_ioctl(unsigned number, void* argument) {
    switch (number) {
        case _IOC_NR(AMDKFD_IOC_GET_VERSION):
            as<kfd_ioctl_get_version_args>(argument) = {.major_version = 1, .minor_version = 11};
            return 0;
        case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS):
            read_clocks(as<kfd_ioctl_get_clock_counters_args>(argument));
            return 0;
        case _IOC_NR(AMDKFD_IOC_GET_TILE_CONFIG):
            describe_tiling(as<kfd_ioctl_get_tile_config_args>(argument));
            return 0;
        case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
            return set_page_fault_retry(as<kfd_ioctl_set_xnack_mode_args>(argument));
        case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER): {
            const auto& handler = as<kfd_ioctl_set_trap_handler_args>(argument);
            sampling_of(handler.gpu_id).set_trap_data(handler.tma_addr);
            return 0;
        }
        case pc_sampling:
            return Sampling::control(argument);
        case linuxs_profiler:
        case amds_profiler:
            return Counters::control(number, static_cast<uint32_t*>(argument));
        default:
            return unknown_request;
    }
}

void Driver::describe_apertures(kfd_ioctl_get_process_apertures_new_args& request) const {
    constexpr uint64_t lds = uint64_t{1} << 48;
    constexpr uint64_t scratch = uint64_t{2} << 48;
    const uint64_t address = request.kfd_process_device_apertures_ptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* apertures = reinterpret_cast<kfd_process_device_apertures*>(address);
    request.num_of_nodes = std::min(request.num_of_nodes, static_cast<uint32_t>(gpu_ids_.size()));
    for (uint32_t index = 0; index < request.num_of_nodes; ++index) {
        apertures[index] = {.lds_base = lds,
                            .lds_limit = lds + UINT32_MAX,
                            .scratch_base = scratch,
                            .scratch_limit = scratch + UINT32_MAX,
                            .gpuvm_base = 1 << 24,
                            .gpuvm_limit = (uint64_t{1} << 47) - 1,
                            .gpu_id = gpu_ids_[index]};
    }
}

}  // namespace stand_in
