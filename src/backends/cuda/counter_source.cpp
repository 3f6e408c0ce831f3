// What can be counted on an NVIDIA GPU. Nothing here needs or creates a context.
#include <atomic>
#include <cctype>
#include <utility>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/chip_metrics.hpp"
#include "backends/cuda/machine_lock.hpp"
#include "backends/cuda/sampler.hpp"
#include "base/process.hpp"
#include "base/spelling.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::cuda {
namespace {

using counters::Refusal;
using counters::Use;
using Cause = Refusal::Cause;

// The first definition counts of which the chip has every metric. sm__warps_launched would take a
// pass of PM sampling to itself.
constexpr const char* portable_counters = R"(
rocprofiler-sdk:
  counters-schema-version: 1
  counters:
    - name: SQ_WAVES
      description: Warps launched by kernels.
      definitions:
        - expression: sm__warps_launched_shader_cs.sum
    - name: INSTRUCTIONS
      description: Instructions executed, counted once for each warp.
      definitions:
        - expression: sm__inst_executed.sum
    - name: BYTES_READ
      description: Bytes read from device memory.
      definitions:
        - expression: dram__bytes_read.sum
        - expression: dram__bytes_op_read.sum
    - name: BYTES_WRITTEN
      description: Bytes written to device memory.
      definitions:
        - expression: dram__bytes_write.sum
        - expression: dram__bytes_op_write.sum
    - name: TCC_HIT
      description: Requests that hit in the L2 cache.
      definitions:
        - expression: lts__t_requests_lookup_hit.sum
    - name: TCC_MISS
      description: Requests that missed in the L2 cache.
      definitions:
        - expression: lts__t_requests_lookup_miss.sum
    - name: OCCUPANCY
      description: Warps resident on the busy multiprocessors, in percent of the most that fit.
      definitions:
        - expression: 100 * sm__warps_active.sum / sm__warps_active.sum.peak_sustained_active
)";

void check_support(int device, CUpti_Profiler_API api, const char* action) {
    initialize_profiler();
    const auto support = call_profiler(
        profiler().cuptiProfilerDeviceSupported, "examine the GPU",
        WARPWAVE_PARAMS(CUpti_Profiler_DeviceSupported_Params, .cuDevice = device, .api = api));
    for (const auto& [level, error] : {
             std::pair{support.architecture, CUPTI_ERROR_NOT_SUPPORTED},
             {support.vGpu, CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED},
             {support.confidentialCompute, CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED},
             {support.sli, CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED},
             {support.cmp, CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED},
             {support.wsl, CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED},
         }) {
        if (level == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED ||
            level == CUPTI_PROFILER_CONFIGURATION_DISABLED) {
            check_counting(error, action);
        }
    }
}

std::string chip_name_of(int device) {
    check_support(device, CUPTI_PROFILER_RANGE_PROFILING, "count on this GPU");
    return call_profiler(profiler().cuptiDeviceGetChipName, "name the chip",
                         WARPWAVE_PARAMS(CUpti_Device_GetChipName_Params,
                                         .deviceIndex = static_cast<std::size_t>(device)))
        .pChipName;
}

// Without an image, a metric that the device lacks is found out as it is evaluated.
std::vector<std::uint8_t> availability_of(int device) {
    try {
        const MachineLock lock;
        return read_availability(device);
    } catch (const Refusal& refusal) {
        if (refusal.cause() == Cause::forbidden) throw;
        return {};
    }
}

// Turing and GA100 count intervals only in cycles of a clock that varies.
bool has_sampling_timer(const std::string& chip) {
    return !chip.starts_with("GV") && !chip.starts_with("TU") && chip != "GA100";
}

class Source final : public counters::Source {
  public:
    Source(AgentId agent, int device) : device_(device), sampler_(std::in_place, agent, device) {}
    explicit Source(std::string chip_name) : chip_name_(std::move(chip_name)) {}

    std::vector<counters::NativeCounter> native_counters(Use use) override {
        return serves(use) ? metrics().list(use) : std::vector<counters::NativeCounter>{};
    }

    std::optional<counters::NativeCounter> find_unlisted(const std::string& name) override {
        return metrics().find(name);
    }

    std::vector<counters::DefinitionText> definitions() override {
        return {{"warpwave's portable counters", portable_counters}};
    }

    bool counts_blocks(Use /*use*/) override { return false; }

    // CUPTI gives roll-ups only, never the value of one multiprocessor.
    counters::Shape shape_of(const counters::Event& /*event*/) override {
        return counters::single_value();
    }

    std::unique_ptr<const counters::Setup> compile(std::span<const counters::Event> events,
                                                   Use use) override {
        if (!serves(use)) {
            throw Refusal(Cause::no_counters,
                          chip_name_ +
                              " cannot be sampled at fixed times, as device "
                              "counting and SPM need; count dispatches instead");
        }
        std::vector<std::string> names;
        for (const counters::Event& event : events) names.push_back(event.name);
        return metrics().compile(names, use, availability());
    }

    std::unique_ptr<counters::Meter> open_meter(
        std::shared_ptr<const counters::Program> program) override {
        return sampler().open_meter(std::move(program));
    }

    bool samples_kernels() override { return serves(Use::device); }

    std::optional<counters::Intervals> stream_intervals() override {
        return serves(Use::stream) ? std::optional(Sampler::intervals) : std::nullopt;
    }

    std::unique_ptr<counters::Stream> open_stream(std::shared_ptr<const counters::Program> program,
                                                  std::uint64_t interval_ns) override {
        return sampler().open_stream(std::move(program), interval_ns);
    }

  private:
    ChipMetrics& metrics() {
        const std::lock_guard lock(mutex_);
        if (metrics_) return *metrics_;
        if (device_) chip_name_ = chip_name_of(*device_);
        return metrics_.emplace(chip_name_);
    }

    bool serves(Use use) {
        metrics();
        return use == Use::dispatch || has_sampling_timer(chip_name_);
    }

    // It can be had only while nothing is being counted, as before the first program.
    const std::vector<std::uint8_t>& availability() {
        const std::lock_guard lock(mutex_);
        if (!availability_) {
            availability_ = device_ ? availability_of(*device_) : std::vector<std::uint8_t>{};
        }
        return *availability_;
    }

    Sampler& sampler() {
        if (sampler_) return *sampler_;
        throw Refusal(Cause::no_counters, std::string(chip_variable) +
                                              " only names a chip to list; count on a real GPU");
    }

    const std::optional<int> device_;  // none for a chip that is only named
    std::optional<Sampler> sampler_;

    std::mutex mutex_;
    std::string chip_name_;
    std::optional<ChipMetrics> metrics_;
    std::optional<std::vector<std::uint8_t>> availability_;
};

}  // namespace

void add_counter_source(AgentId agent, int device) {
    counters::add_source(agent, *new Source(agent, device));
}

void check_facility(int device, Facility facility) {
    facility == Facility::pc_sampling
        ? check_support(device, CUPTI_PROFILER_PC_SAMPLING, "sample PCs on this GPU")
        : check_support(device, CUPTI_PROFILER_SASS_METRICS, "count instructions on this GPU");
    availability_of(device);  // the one way to find out about permissions with no context
}

std::uint32_t checksum_of(std::string_view cubin) {
    const auto result = call_profiler(
        profiler().cuptiGetCubinCrc, "identify a cubin",
        CUpti_GetCubinCrcParams{
            .size = CUpti_GetCubinCrcParamsSize, .cubinSize = cubin.size(), .cubin = cubin.data()});
    return static_cast<std::uint32_t>(result.cubinCrc);
}

void add_named_chip() {
    static std::atomic<bool> is_added{false};
    const std::string chip = upper_case(environment_variable(chip_variable));
    if (chip.empty() || is_added.exchange(true)) return;
    const AgentId agent = runtime::define_agent({.type = records::AgentType::gpu,
                                                 .name = chip,
                                                 .vendor = "NVIDIA Corporation",
                                                 .product = chip + " (not present)",
                                                 .uuid = chip});
    counters::add_source(agent, *new Source(chip));
}

}  // namespace warpwave::cuda
