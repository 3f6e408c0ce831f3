#pragma once

#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <unistd.h>

#include <thread>

#include "programs/scenario.hpp"
#include "support.hpp"

inline hsa_signal_t new_signal(hsa_signal_value_t value) {
    hsa_signal_t signal{};
    CHECK(hsa_signal_create(value, 0, nullptr, &signal));
    return signal;
}

inline void wait_for_zero(hsa_signal_t signal) {
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) != 0) {
    }
}

// HSA started, with the shared kernels loaded on the first GPU and the smallest queue that it has.
class HsaDevice {
  public:
    static constexpr uint32_t queue_packets = 64;

    hsa_agent_t host{};
    hsa_agent_t gpu{};
    hsa_queue_t* queue = nullptr;

    HsaDevice() {
        CHECK(hsa_init());
        host = first_agent(HSA_DEVICE_TYPE_CPU);
        gpu = first_agent(HSA_DEVICE_TYPE_GPU);
        load_kernels();
        CHECK(hsa_queue_create(gpu, queue_packets, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr, 0, 0,
                               &queue));
        REQUIRE(queue->size == queue_packets);
    }

    void shut_down() {
        CHECK(hsa_queue_destroy(queue));
        CHECK(hsa_executable_destroy(executable_));
        CHECK(hsa_code_object_reader_destroy(reader_));
        CHECK(hsa_shut_down());
    }

    // Memory of that agent, which the GPU can reach.
    template <class T>
    T* allocate(hsa_agent_t owner, size_t count) const {
        hsa_amd_memory_pool_t pool{};
        const auto take_first = [](hsa_amd_memory_pool_t candidate, void* first) {
            *static_cast<hsa_amd_memory_pool_t*>(first) = candidate;
            return HSA_STATUS_INFO_BREAK;
        };
        hsa_amd_agent_iterate_memory_pools(owner, take_first, &pool);
        void* memory = nullptr;
        CHECK(hsa_amd_memory_pool_allocate(pool, count * sizeof(T), 0, &memory));
        CHECK(hsa_amd_agents_allow_access(1, &gpu, nullptr, memory));
        return static_cast<T*>(memory);
    }

    hsa_kernel_dispatch_packet_t packet_for(const std::string& kernel) const {
        hsa_kernel_dispatch_packet_t packet{};
        packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER;
        packet.setup = 1;
        packet.workgroup_size_x = packet.workgroup_size_y = packet.workgroup_size_z = 1;
        packet.grid_size_x = packet.grid_size_y = packet.grid_size_z = 1;
        hsa_executable_symbol_t symbol{};
        CHECK(hsa_executable_get_symbol_by_name(executable_, (kernel + ".kd").c_str(), &gpu,
                                                &symbol));
        CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                             &packet.kernel_object));
        return packet;
    }

    // Writes the packets, which must fit in the queue, and rings the doorbell once.
    void submit(const std::vector<hsa_kernel_dispatch_packet_t>& packets) const {
        ring_doorbell(write(packets));
    }

    void ring_doorbell(uint64_t last_index) const {
        hsa_signal_store_screlease(queue->doorbell_signal, static_cast<int64_t>(last_index));
    }

    // Gives the index of the last.
    uint64_t write(const std::vector<hsa_kernel_dispatch_packet_t>& packets) const {
        uint64_t index = hsa_queue_add_write_index_relaxed(queue, packets.size());
        while (index + packets.size() - hsa_queue_load_read_index_scacquire(queue) > queue->size) {
            std::this_thread::yield();
        }
        auto* ring = static_cast<hsa_kernel_dispatch_packet_t*>(queue->base_address);
        for (const hsa_kernel_dispatch_packet_t& packet : packets) {
            hsa_kernel_dispatch_packet_t& slot = ring[index++ % queue->size];
            hsa_kernel_dispatch_packet_t unfinished = packet;
            unfinished.header = HSA_PACKET_TYPE_INVALID;
            slot = unfinished;
            __atomic_store_n(&slot.header, packet.header, __ATOMIC_RELEASE);
        }
        return index - 1;
    }

  private:
    static hsa_agent_t first_agent(hsa_device_type_t wanted) {
        std::vector<hsa_agent_t> agents;
        const auto collect = [](hsa_agent_t agent, void* list) {
            static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
            return HSA_STATUS_SUCCESS;
        };
        CHECK(hsa_iterate_agents(collect, &agents));
        for (const hsa_agent_t agent : agents) {
            hsa_device_type_t type{};
            CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
            if (type == wanted) return agent;
        }
        return {};
    }

    void load_kernels() {
        const int file = open(code_object_path().c_str(), O_RDONLY);
        CHECK(hsa_code_object_reader_create_from_file(file, &reader_));
        CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                                        nullptr, &executable_));
        CHECK(hsa_executable_load_agent_code_object(executable_, gpu, reader_, nullptr, nullptr));
        CHECK(hsa_executable_freeze(executable_, nullptr));
        close(file);
    }

    hsa_code_object_reader_t reader_{};
    hsa_executable_t executable_{};
};
