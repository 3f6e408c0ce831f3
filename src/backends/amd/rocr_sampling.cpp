#include "backends/amd/rocr_sampling.hpp"

#include <utility>

#include "backends/amd/loaded_object.hpp"
#include "base/process.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

using records::SamplingMethod;
using records::SamplingUnit;

using DataReady = void(void* data, std::size_t size_bytes, std::size_t lost_count,
                       hsa_status_t (*copy)(void*, std::size_t, void*), void* source);

// PcSamplingExtTable, without its header.
struct Table {
    void* iterate_configuration;
    hsa_status_t (*create)(hsa_agent_t, std::uint32_t method, std::uint32_t unit,
                           std::size_t interval, std::size_t latency_us, std::size_t buffer_bytes,
                           DataReady*, void* data, std::uint64_t* handle);
    void* create_from_id;
    hsa_status_t (*destroy)(std::uint64_t handle);
    hsa_status_t (*start)(std::uint64_t handle);
    hsa_status_t (*stop)(std::uint64_t handle);
    hsa_status_t (*flush)(std::uint64_t handle);
};

const Table* table = nullptr;

// The GPU fills its halves in turn, with 3,072 samples each. ROCr 6 clears four times as much as it
// allocates for them, which must stay within the 2 MiB block that they come from.
constexpr std::size_t buffer_bytes = 384 << 10;
constexpr std::size_t most_waiting_samples = 1 << 20;

// As the library's file is numbered.
constexpr std::uint64_t rocm_6_2 = 1'14'00;
constexpr std::uint64_t rocm_7_0 = 1'18'00;

// 0 if its name does not tell.
std::optional<std::uint64_t> version_of_rocr() {
    for (const LoadedObject& object : LoadedObject::all()) {
        if (object.is_named("libhsa-runtime64")) return version_of_library(object.symbols().data());
    }
    return std::nullopt;
}

std::uint32_t number_in_rocr(SamplingUnit unit) {
    if (unit == SamplingUnit::microseconds) return 0;
    return unit == SamplingUnit::cycles ? 1 : 2;
}

}  // namespace

void use_sampling_table(std::span<void*> entries) {
    table =
        entries.size_bytes() >= sizeof(Table) ? reinterpret_cast<Table*>(entries.data()) : nullptr;
}

// Before ROCm 7, ROCr accepts a stochastic session but has no buffer for it.
std::string obstacle_in_rocr(SampleLayout layout, SamplingMethod method) {
    const std::optional<std::uint64_t> version = version_of_rocr();
    if (!version || *version >= rocm_7_0) return {};
    if (*version != 0 && *version < rocm_6_2) {
        return "PC sampling needs ROCm 6.2 or later, and the program's HSA runtime is older";
    }
    if (environment_variable("HSA_DISABLE_FRAGMENT_ALLOCATOR") == "1") {
        return "ROCm 6 would write past its buffer of samples; unset "
               "HSA_DISABLE_FRAGMENT_ALLOCATOR";
    }
    if (layout == SampleLayout::rdna4) return "PC sampling on this GPU needs ROCm 7.0 or later";
    if (method == SamplingMethod::host_trap) return {};
    return "stochastic PC sampling needs ROCm 7.0 or later; use the method host_trap";
}

RocrSampling::RocrSampling(hsa_agent_t agent, SampleLayout layout, const records::Sampling& plan,
                           std::function<void()> on_batch)
    : on_batch_(std::move(on_batch)) {
    if (const std::string obstacle = obstacle_in_rocr(layout, plan.method); !obstacle.empty()) {
        throw Error(obstacle);
    }
    if (table == nullptr) {
        throw Error(
            "HSA offers no PC sampling; use ROCm 6.2 or later, and unset HSA_DISABLE_PC_SAMPLING");
    }
    const auto on_data = [](void* self, std::size_t size_bytes, std::size_t lost_count, Copy* copy,
                            void* source) {
        runtime::guarded([&] {
            static_cast<RocrSampling*>(self)->receive(size_bytes, lost_count, copy, source);
        });
    };
    const hsa_status_t status = table->create(
        agent, plan.method == SamplingMethod::host_trap ? 0 : 1, number_in_rocr(plan.unit),
        plan.interval, 0, buffer_bytes, on_data, this, &handle_);
    if (status == HSA_STATUS_SUCCESS) return;
    throw Error("HSA refused (status " + std::to_string(status) +
                "); a debugger or another profiler may have the GPU");
}

RocrSampling::~RocrSampling() { table->destroy(handle_); }

void RocrSampling::start() const { check(table->start(handle_), "start PC sampling"); }

void RocrSampling::stop() const { check(table->stop(handle_), "stop PC sampling"); }

RocrSampling::Batch RocrSampling::flush() {
    check(table->flush(handle_), "flush PC samples");
    const std::lock_guard lock(mutex_);
    return std::exchange(batch_, {});
}

// ROCr copies all of it or nothing.
void RocrSampling::receive(std::size_t size_bytes, std::size_t lost_count, Copy* copy,
                           void* source) {
    {
        const std::lock_guard lock(mutex_);
        const std::size_t before = batch_.samples.size();
        const std::size_t count = size_bytes / sizeof(RawSample);
        batch_.lost_count += lost_count + count;
        if (before + count > most_waiting_samples) return;
        batch_.samples.resize(before + count);
        if (copy(source, size_bytes, batch_.samples.data() + before) == HSA_STATUS_SUCCESS) {
            batch_.lost_count -= count;
        } else {
            batch_.samples.resize(before);
        }
    }
    if (size_bytes == buffer_bytes) on_batch_();
}

}  // namespace warpwave::amd
