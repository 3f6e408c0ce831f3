#pragma once

#include <cuda.h>

#include <cstdint>
#include <utility>

#include "runtime/submission.hpp"

// Kernels that CUPTI does not trace.
namespace warpwave::cuda {

// Times one launch on an idle GPU, between two events in its stream.
class Stopwatch {
  public:
    // The context must be current.
    Stopwatch(CUcontext context, CUstream stream);
    Stopwatch(const Stopwatch&) = delete;
    Stopwatch& operator=(const Stopwatch&) = delete;

    // Just before the launch, and just after.
    void start();
    void stop();

    // Call it once, when the GPU is idle again. It fills in the times and the timing.
    void finish(records::DeviceWork& work);

  private:
    CUcontext context_;
    CUstream stream_;
    CUevent before_ = nullptr;
    CUevent after_ = nullptr;
    std::uint64_t start_ns_ = 0;
};

// The record of such a kernel. It is delivered when its call has returned and it has ended, which
// is when both have let go of it.
class OwnRecord {
  public:
    OwnRecord(runtime::Submission submission, const runtime::Description& what)
        : submission_(std::move(submission)), what_(what) {}
    OwnRecord(const OwnRecord&) = delete;
    OwnRecord& operator=(const OwnRecord&) = delete;
    ~OwnRecord();

    records::DeviceWork& work() { return std::get<records::KernelDispatch>(what_.event).work; }

    // The driver has refused the kernel.
    void cancel() { is_cancelled_ = true; }

  private:
    runtime::Submission submission_;
    runtime::Description what_;
    bool is_cancelled_ = false;
};

}  // namespace warpwave::cuda
