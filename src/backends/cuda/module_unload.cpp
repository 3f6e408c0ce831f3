#include "backends/cuda/module_unload.hpp"

#include "backends/cuda/backend.hpp"
#include "backends/cuda/counting_device.hpp"
#include "backends/cuda/pc_sampler.hpp"
#include "base/thread.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

constinit thread_local bool is_unloading = false;

}  // namespace

ModuleUnload::~ModuleUnload() { is_unloading = false; }

bool ModuleUnload::is_under_way() { return is_unloading; }

// A library has a module on every GPU.
void ModuleUnload::begin() {
    using Need = counters::Turn::Need;
    if (!follows_modules()) return;
    const NoCancellation no_cancellation;
    if (runtime::settings().probes_kernels || CountingDevice::is_any_open()) {
        CountingDevice::await_all(false);
    }
    if (PcSampler::is_any_enabled()) PcSampler::await_all(false);

    no_replay_.emplace();
    const std::vector<CountingDevice*> devices = CountingDevice::all();
    for (const CountingDevice* device : devices) {
        turns_.take_on(device->agent(), device->has_patched() ? Need::solitude : Need::nothing);
    }
    await_activity(false);
    is_unloading = true;
    for (CountingDevice* device : devices) device->forget_patches();
}

}  // namespace warpwave::cuda
