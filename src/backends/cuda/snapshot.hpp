#pragma once

#include <optional>
#include <vector>

#include "backends/cuda/functions.hpp"
#include "backends/cuda/kernel_call.hpp"
#include "backends/cuda/memory_map.hpp"
#include "backends/cuda/snapshot_storage.hpp"

namespace warpwave::cuda {

// A copy, on the GPU, of the program's allocations and variables there. CUPTI's checkpoints would
// restore pinned memory too, and so undo what the program's threads write meanwhile.
//
// Use it while the GPU is idle. All here throws an Error.
class Snapshot {
  public:
    // The error says why the kernel cannot be replayed.
    explicit Snapshot(const KernelCall& kernel);

    // Whether it has all that this kernel can change, too. The error is as above.
    bool covers(const KernelCall& kernel) const;

    void restore() const;

  private:
    enum class Direction : std::uint8_t { save, restore };

    void copy(Direction direction) const;

    CUcontext context_;
    std::vector<Region> regions_;
    std::optional<SnapshotStorage> storage_;
};

// Tells later snapshots what to copy. Call it when a call of Role::changes_memory or shares_memory
// has succeeded.
void follow_memory(Role role, CUpti_CallbackId function, const CUpti_CallbackData& call);
void forget_memory_of(CUcontext context);

bool knows_module_variables();

// CUDA has been used unseen.
void report_unseen_memory();

}  // namespace warpwave::cuda
