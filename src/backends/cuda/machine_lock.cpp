#include "backends/cuda/machine_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "backends/cuda/contexts.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {

// Every user of CUDA can open this file, and containers share it.
MachineLock::MachineLock() : descriptor_(open("/dev/nvidiactl", O_RDONLY | O_CLOEXEC)) {
    wait_for(runtime::stall_ns(),
             [this] { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; });
}

MachineLock::~MachineLock() {
    if (descriptor_ < 0) return;
    flock(descriptor_, LOCK_UN);  // a forked child may have the descriptor too
    close(descriptor_);
}

}  // namespace warpwave::cuda
