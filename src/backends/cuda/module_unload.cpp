#include "backends/cuda/module_unload.hpp"

#include "backends/cuda/backend.hpp"
#include "backends/cuda/counting_device.hpp"
#include "backends/cuda/pc_sampler.hpp"
#include "base/thread.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

constinit thread_local bool has_collected = false;

}  // namespace

ModuleUnload::~ModuleUnload() { has_collected = false; }

bool ModuleUnload::may_collect_in_callback() {
    return !has_collected && !PcSampler::is_any_enabled() && !CountingDevice::is_any_open();
}

// A library has a module on every GPU.
void ModuleUnload::begin() {
    using Need = counters::Turn::Need;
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
    if (!may_collect_in_callback()) {
        has_collected = true;
        await_activity(false);
    }
    for (CountingDevice* device : devices) device->forget_patches();
}

}  // namespace warpwave::cuda
