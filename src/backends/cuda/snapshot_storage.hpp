#pragma once

#include <cuda.h>

#include <cstdint>

namespace warpwave::cuda {

// Device memory from a pool of ours. Unlike cuMemFree(), giving it back does not wait for the
// program's kernels.
class SnapshotStorage {
  public:
    // The context must be current. Throws an Error.
    SnapshotStorage(CUcontext context, std::uint64_t size_bytes);
    SnapshotStorage(const SnapshotStorage&) = delete;
    SnapshotStorage& operator=(const SnapshotStorage&) = delete;
    ~SnapshotStorage();

    CUdeviceptr address() const { return address_; }

  private:
    CUcontext context_;
    CUstream stream_;
    CUdeviceptr address_ = 0;
};

}  // namespace warpwave::cuda
