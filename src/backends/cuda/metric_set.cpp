#include "backends/cuda/metric_set.hpp"

#include <cmath>
#include <utility>

namespace warpwave::cuda {

using counters::Refusal;

void HostDeleter::operator()(CUpti_Profiler_Host_Object* host) const {
    auto params = WARPWAVE_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = host);
    profiler().cuptiProfilerHostDeinitialize(&params);
}

Host open_host(const Chip& chip, CUpti_ProfilerType type) {
    const std::uint8_t* availability =
        chip.availability.empty() ? nullptr : chip.availability.data();
    return Host(call_profiler(profiler().cuptiProfilerHostInitialize, "load the chip's metrics",
                              WARPWAVE_PARAMS(CUpti_Profiler_Host_Initialize_Params,
                                              .profilerType = type, .pChipName = chip.name.c_str(),
                                              .pCounterAvailabilityImage = availability))
                    .pHostObject);
}

MetricSet::MetricSet(const Chip& chip, CUpti_ProfilerType type, std::vector<std::string> names)
    : names_(std::move(names)), host_(open_host(chip, type)) {
    for (const std::string& name : names_) name_pointers_.push_back(name.c_str());
    const char* const action = "schedule the metrics";
    call_profiler(
        profiler().cuptiProfilerHostConfigAddMetrics, action,
        WARPWAVE_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = host_.get(),
                        .ppMetricNames = this->names(), .numMetrics = size()));
    config_image_.resize(
        call_profiler(profiler().cuptiProfilerHostGetConfigImageSize, action,
                      WARPWAVE_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params,
                                      .pHostObject = host_.get()))
            .configImageSize);
    call_profiler(
        profiler().cuptiProfilerHostGetConfigImage, action,
        WARPWAVE_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host_.get(),
                        .configImageSize = config_image_.size(),
                        .pConfigImage = config_image_.data()));
    pass_count = static_cast<std::uint32_t>(
        call_profiler(profiler().cuptiProfilerHostGetNumOfPasses, action,
                      WARPWAVE_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params,
                                      .configImageSize = config_image_.size(),
                                      .pConfigImage = config_image_.data()))
            .numOfPasses);
}

counters::Reading MetricSet::evaluate(std::span<const std::uint8_t> counter_data,
                                      std::size_t index) const {
    counters::Reading reading(size());
    const std::lock_guard lock(mutex_);
    call_profiler(
        profiler().cuptiProfilerHostEvaluateToGpuValues, "evaluate the metrics",
        WARPWAVE_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = host_.get(),
                        .pCounterDataImage = counter_data.data(),
                        .counterDataImageSize = counter_data.size(), .rangeIndex = index,
                        .ppMetricNames = names(), .numMetrics = size(),
                        .pMetricValues = reading.data()));
    for (std::size_t metric = 0; metric < size(); ++metric) {
        if (std::isfinite(reading[metric])) continue;
        throw Refusal(Refusal::Cause::failed,
                      "CUPTI has no value for '" + names_[metric] +
                          "': the device lacks or hides that counter; leave it out");
    }
    return reading;
}

}  // namespace warpwave::cuda
