#pragma once

#include <linux/kfd_ioctl.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>

namespace stand_in {

// A box of bytes within a larger array.
struct Window {
    uint64_t address;
    uint64_t row_pitch;
    uint64_t slice_pitch;
};

struct Extent {
    uint64_t row_bytes;
    uint64_t rows;
    uint64_t slices;
};

// The GPUs' address space. One sparse file backs it and is also what opening a device gives, so
// the runtimes map memory and doorbells with the real mmap.
class Memory {
  public:
    Memory();

    int open_file() const;
    bool is_file(int descriptor) const;

    void allocate(kfd_ioctl_alloc_memory_of_gpu_args& request);
    void free(uint64_t handle);

    // Where in the file a queue's doorbell lies.
    static uint64_t doorbell_offset(size_t gpu_index, uint32_t queue_id);
    uint64_t& doorbell(uint64_t offset) { return *reinterpret_cast<uint64_t*>(mapping_ + offset); }

    // Touching anything that is not allocated ends the process, as a GPU's page fault does.
    std::byte* bytes(uint64_t address, uint64_t size);
    template <class T>
    T& at(uint64_t address) {
        return *reinterpret_cast<T*>(bytes(address, sizeof(T)));
    }
    uint64_t start_of_allocation(uint64_t address);

    void copy(uint64_t to, uint64_t from, uint64_t size);
    void copy(const Window& to, const Window& from, const Extent& extent);
    void fill(uint64_t to, uint64_t size, std::span<const std::byte> pattern);

  private:
    struct Allocation {
        uint64_t address;
        uint64_t size;
        std::byte* host;
        bool is_in_file;
    };

    Allocation find(uint64_t address, uint64_t size);

    int file_;
    ino_t inode_ = 0;
    std::byte* mapping_ = nullptr;
    std::mutex mutex_;
    uint64_t used_bytes_;
    std::map<uint64_t, Allocation> allocations_;  // by address, which is also the handle
};

}  // namespace stand_in
