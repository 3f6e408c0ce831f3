#pragma once

#include <array>
#include <memory>
#include <vector>

#include "backends/opencl/memory.hpp"
#include "backends/opencl/owned.hpp"

namespace warpwave::opencl {

// Copies of memory that nothing else is using. They are made by the runtime, on a queue of our own,
// which works for memory that the host may not touch as well. Failures throw an Error.
class Snapshot {
  public:
    Snapshot(cl_context context, cl_device_id device, const std::vector<cl_mem>& objects,
             const std::vector<Addressed>& allocations);

    void restore() { copy_all(Direction::back); }

  private:
    enum class Direction : std::uint8_t { away, back };

    struct SavedObject {
        OwnedMemory original;
        std::size_t size_bytes = 0;
        std::array<std::size_t, 3> region{};  // all 0 for a buffer
        bool is_lent = false;                 // a buffer in the program's own memory
        OwnedMemory copy;
    };

    struct SavedAllocation {
        Addressed original;
        std::unique_ptr<char[]> copy;
    };

    static SavedObject describe(cl_mem object);
    void allocate_copies(cl_context context);
    bool is_unchanged(const SavedObject& saved) const;
    cl_int copy(const SavedObject& saved, Direction direction) const;
    cl_int copy(const SavedAllocation& saved, Direction direction) const;
    void copy_all(Direction direction) const;

    cl_device_id device_;
    OwnedQueue queue_;
    std::vector<SavedObject> objects_;
    std::vector<SavedAllocation> allocations_;
};

}  // namespace warpwave::opencl
