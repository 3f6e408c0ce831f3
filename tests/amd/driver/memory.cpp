#include "memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support.hpp"

namespace stand_in {
namespace {

constexpr uint64_t file_bytes = uint64_t{1} << 40;
constexpr uint64_t page_bytes = 4096;
constexpr uint64_t reserved_bytes = 1 << 20;  // the events' page lies here

}  // namespace

Memory::Memory() : file_(memfd_create("kfd_stand_in", MFD_CLOEXEC)), used_bytes_(reserved_bytes) {
    struct stat status {};
    if (ftruncate(file_, file_bytes) != 0 || fstat(file_, &status) != 0) {
        fault("cannot make device memory: errno", errno);
    }
    inode_ = status.st_ino;
    void* mapping =
        mmap(nullptr, file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file_, 0);
    if (mapping == MAP_FAILED) fault("cannot map device memory: errno", errno);
    madvise(mapping, file_bytes, MADV_DONTDUMP);
    mapping_ = static_cast<std::byte*>(mapping);
}

int Memory::open_file() const { return fcntl(file_, F_DUPFD_CLOEXEC, 3); }

bool Memory::is_file(int descriptor) const {
    struct stat status {};
    return fstat(descriptor, &status) == 0 && status.st_ino == inode_;
}

void Memory::allocate(kfd_ioctl_alloc_memory_of_gpu_args& request) {
    const std::lock_guard lock(mutex_);
    Allocation allocation{request.va_addr, request.size};
    if ((request.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) != 0) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        allocation.host = reinterpret_cast<std::byte*>(request.mmap_offset);
    } else {
        request.mmap_offset = used_bytes_;
        used_bytes_ += (request.size + page_bytes - 1) / page_bytes * page_bytes;
        allocation.host = mapping_ + request.mmap_offset;
        allocation.is_in_file = true;
    }
    request.handle = allocation.address;
    allocations_[allocation.address] = allocation;
}

void Memory::free(uint64_t handle) {
    const std::lock_guard lock(mutex_);
    const auto entry = allocations_.extract(handle);
    if (entry.empty() || !entry.mapped().is_in_file) return;
    fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, entry.mapped().host - mapping_,
              static_cast<off_t>(entry.mapped().size));
}

// ROCr 5.2 keeps only the upper half of the offset of a GPU's doorbell page.
uint64_t Memory::doorbell_offset(size_t gpu_index, uint32_t queue_id) {
    return file_bytes - ((gpu_index + 1) << 32) + queue_id * sizeof(uint64_t);
}

Memory::Allocation Memory::find(uint64_t address, uint64_t size) {
    const std::lock_guard lock(mutex_);
    const auto above = allocations_.upper_bound(address);
    if (above != allocations_.begin()) {
        const Allocation& allocation = std::prev(above)->second;
        if (address + size <= allocation.address + allocation.size) return allocation;
    }
    fault("GPU page fault at", address);
}

std::byte* Memory::bytes(uint64_t address, uint64_t size) {
    const Allocation allocation = find(address, size);
    return allocation.host + (address - allocation.address);
}

uint64_t Memory::start_of_allocation(uint64_t address) { return find(address, 1).address; }

void Memory::copy(uint64_t to, uint64_t from, uint64_t size) {
    if (size != 0) std::memmove(bytes(to, size), bytes(from, size), size);
}

void Memory::copy(const Window& to, const Window& from, const Extent& extent) {
    for (uint64_t slice = 0; slice < extent.slices; ++slice) {
        for (uint64_t row = 0; row < extent.rows; ++row) {
            copy(to.address + slice * to.slice_pitch + row * to.row_pitch,
                 from.address + slice * from.slice_pitch + row * from.row_pitch, extent.row_bytes);
        }
    }
}

void Memory::fill(uint64_t to, uint64_t size, std::span<const std::byte> pattern) {
    if (size == 0) return;
    std::byte* start = bytes(to, size);
    for (uint64_t done = 0; done < size; done += pattern.size()) {
        std::memcpy(start + done, pattern.data(), std::min(pattern.size(), size - done));
    }
}

}  // namespace stand_in
