#include "backends/amd/profiler_lock.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>

#include "base/file.hpp"
#include "runtime/runtime.hpp"
#include "services/catalogue/refusal.hpp"

namespace warpwave::amd {
namespace {

using counters::Refusal;
using Cause = Refusal::Cause;

// kfd_ioctl_profiler_args: an operation, then a union whose alignment differs between drivers.
// The answer to a question for the version shows where it begins.
using Arguments = std::array<std::uint32_t, 10>;
constexpr std::uint32_t set_counting = 0;
constexpr std::uint32_t get_version = 2;

// AMDKFD_IOC_PROFILER in AMD's own builds of the driver, and in Linux's.
constexpr std::array<unsigned long, 2> requests{_IOWR('K', 0x86, Arguments),
                                                _IOWR('K', 0x28, Arguments)};

// Gives 0 or an errno. The lock belongs to the process, so it outlasts the descriptor.
int set_lock(std::uint32_t gpu_id, std::uint32_t is_locked) {
    const ErrnoGuard errno_guard;
    const File driver("/dev/kfd", O_RDWR);
    for (const unsigned long request : requests) {
        Arguments arguments{get_version};
        if (ioctl(driver.descriptor(), request, arguments.data()) != 0) continue;
        const std::size_t first = arguments[1] != 0 ? 1 : 2;
        arguments = {set_counting};
        arguments[first] = gpu_id;
        arguments[first + 1] = arguments[first + 2] = is_locked;  // the lock, and the counting
        return ioctl(driver.descriptor(), request, arguments.data()) == 0 ? 0 : errno;
    }
    return ENOTTY;
}

}  // namespace

ProfilerLock::ProfilerLock(std::uint32_t gpu_id) : gpu_id_(gpu_id) {
    switch (const int error = set_lock(gpu_id, 1)) {
        case 0:
            return;
        case EPERM:
            throw Refusal(Cause::forbidden,
                          "counting a whole AMD GPU needs the capability CAP_PERFMON; grant it or "
                          "run as root, or count each kernel, which needs no permission");
        case EBUSY:
        case EALREADY:
            throw Refusal(Cause::busy, "another profiler is counting this GPU; end it first");
        case ENOTTY:
            throw Refusal(Cause::no_counters,
                          "this amdgpu driver cannot count a whole GPU; install that of a recent "
                          "ROCm, or count each kernel");
        default:
            throw Refusal(Cause::failed,
                          "the amdgpu driver will not count this GPU: " + describe_errno(error));
    }
}

ProfilerLock::~ProfilerLock() {
    runtime::guarded([this] { set_lock(gpu_id_, 0); });
}

}  // namespace warpwave::amd
