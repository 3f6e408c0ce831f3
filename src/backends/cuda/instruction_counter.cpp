#include "backends/cuda/instruction_counter.hpp"

#include <array>
#include <cstdlib>
#include <map>
#include <mutex>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/claim.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/profiler.hpp"
#include "backends/cuda/sass_decoder.hpp"
#include "base/error.hpp"

namespace warpwave::cuda {
namespace {

CUpti_SassMetrics_Config config_of(const char* chip, const char* metric) {
    const auto found = call_profiler(profiler().cuptiSassMetricsGetProperties, "find SASS metrics",
                                     WARPWAVE_PARAMS(CUpti_SassMetrics_GetProperties_Params,
                                                     .pChipName = chip, .pMetricName = metric));
    return {found.metric.metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU};
}

struct Configured {
    std::mutex mutex;
    std::map<std::uint32_t, std::uint64_t> warp_metrics;  // by device
};

// Gives the metric that counts warps. It is never undone, because CUPTI takes no second config.
std::uint64_t configure_device_of(CUcontext context) {
    std::uint32_t device = 0;
    check(cupti.cuptiGetDeviceId(context, &device), "find a context's device");
    auto& [mutex, warp_metrics] = immortal<Configured>();
    const std::lock_guard lock(mutex);
    if (warp_metrics.contains(device)) return warp_metrics[device];

    initialize_profiler();
    const char* const chip =
        call_profiler(profiler().cuptiDeviceGetChipName, "name the chip",
                      WARPWAVE_PARAMS(CUpti_Device_GetChipName_Params, .deviceIndex = device))
            .pChipName;
    std::array configs{config_of(chip, "smsp__sass_inst_executed"),
                       config_of(chip, "smsp__sass_thread_inst_executed")};
    call_profiler(
        profiler().cuptiSassMetricsSetConfig, "configure SASS metrics",
        WARPWAVE_PARAMS(CUpti_SassMetricsSetConfig_Params, .numOfMetricConfig = configs.size(),
                        .pConfigs = configs.data(), .deviceIndex = device));
    return warp_metrics[device] = configs[0].metricId;
}

// Room for what CUPTI has counted.
struct Rows {
    explicit Rows(std::size_t count) : values(count) {
        all.reserve(count);
        for (auto& value : values) {
            all.push_back(
                {.structSize = sizeof(CUpti_SassMetrics_Data), .pInstanceValues = &value});
        }
    }
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;

    // CUPTI 13.0 gives each row its own copy of the name, which can be megabytes for a kernel, and
    // never frees them. A name that rows share would be its own.
    ~Rows() {
        if (all.size() < 2 || all[0].functionName == all[1].functionName) return;
        for (const auto& row : all) std::free(const_cast<char*>(row.functionName));
    }

    std::vector<CUpti_SassMetrics_InstanceValue> values;
    std::vector<CUpti_SassMetrics_Data> all;
};

class SassMetrics final : public InstructionCounter {
  public:
    SassMetrics(CUcontext context, AgentId agent)
        : claim_(agent, Facility::sass_metrics),
          context_(context),
          warp_metric_(configure_device_of(context)) {
        call_profiler(profiler().cuptiSassMetricsEnable, "enable SASS metrics",
                      WARPWAVE_PARAMS(CUpti_SassMetricsEnable_Params, .ctx = context,
                                      .enableLazyPatching = 1));
    }

    SassMetrics(const SassMetrics&) = delete;
    SassMetrics& operator=(const SassMetrics&) = delete;

    ~SassMetrics() override {
        if (is_abandoned_) return;
        const CurrentContext current(context_);
        const OwnCalls own;
        auto params = WARPWAVE_PARAMS(CUpti_SassMetricsDisable_Params, .ctx = context_);
        profiler().cuptiSassMetricsDisable(&params);
    }

    std::vector<records::InstructionCount> read() override {
        const CurrentContext current(context_);
        const auto shape = call_profiler(
            profiler().cuptiSassMetricsGetDataProperties, "size up SASS metrics",
            WARPWAVE_PARAMS(CUpti_SassMetricsGetDataProperties_Params, .ctx = context_));
        if (shape.numOfInstances > 1) throw Error("CUPTI did not add up their counts over the GPU");
        Rows rows(shape.numOfPatchedInstructionRecords);
        if (!rows.all.empty()) {
            call_profiler(profiler().cuptiSassMetricsFlushData, "read SASS metrics",
                          WARPWAVE_PARAMS(CUpti_SassMetricsFlushData_Params, .ctx = context_,
                                          .numOfPatchedInstructionRecords = rows.all.size(),
                                          .numOfInstances = 1, .pMetricsData = rows.all.data()));
        }
        return decode_counts(rows.all, warp_metric_, std::bind_front(find_code, context_));
    }

    void abandon() override { is_abandoned_ = true; }

  private:
    const Claim claim_;
    CUcontext context_;
    const std::uint64_t warp_metric_;
    bool is_abandoned_ = false;
};

}  // namespace

std::unique_ptr<InstructionCounter> open_instruction_counter(CUcontext context, AgentId agent) {
    return std::make_unique<SassMetrics>(context, agent);
}

}  // namespace warpwave::cuda
