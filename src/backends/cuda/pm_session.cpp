#include "backends/cuda/pm_session.hpp"

#include <utility>

#include "base/clock.hpp"

namespace warpwave::cuda {
namespace {

using counters::Sample;

// A busy H200 writes this much in about a second, whatever the interval.
constexpr std::size_t buffer_bytes = 128 << 20;
constexpr std::size_t max_image_bytes = 64 << 20;
constexpr std::uint32_t max_image_samples = 2048;

constexpr std::uint64_t usual_patience_ns = 10 * ns_per_ms;
constexpr std::uint64_t record_latency_ns = ns_per_ms / 2;

}  // namespace

void PmSession::Disabler::operator()(CUpti_PmSampling_Object* object) const {
    const OwnCalls own;
    auto params = WARPWAVE_PARAMS(CUpti_PmSampling_Disable_Params, .pPmSamplingObject = object);
    profiler().cuptiPmSamplingDisable(&params);
}

PmSession::PmSession(int device, std::shared_ptr<const counters::Program> program,
                     std::uint64_t interval_ns)
    : program_(std::move(program)), interval_ns_(interval_ns), times_(interval_ns) {
    const char* const action = "set up PM sampling";
    object_.reset(call_profiler(profiler().cuptiPmSamplingEnable, action,
                                WARPWAVE_PARAMS(CUpti_PmSampling_Enable_Params,
                                                .deviceIndex = static_cast<std::size_t>(device)))
                      .pPmSamplingObject);
    const std::vector<std::uint8_t>& config = metrics_of(*program_).config_image();
    call_profiler(
        profiler().cuptiPmSamplingSetConfig, action,
        WARPWAVE_PARAMS(CUpti_PmSampling_SetConfig_Params, .pPmSamplingObject = object_.get(),
                        .configSize = config.size(), .pConfig = config.data(),
                        .hardwareBufferSize = buffer_bytes, .samplingInterval = interval_ns,
                        .triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL));
    allocate_image();
    clear_image();
}

void PmSession::allocate_image() {
    const MetricSet& metrics = metrics_of(*program_);
    for (capacity_ = max_image_samples;; capacity_ /= 2) {
        const std::size_t size_bytes =
            call_profiler(
                profiler().cuptiPmSamplingGetCounterDataSize, "set up PM sampling",
                WARPWAVE_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params,
                                .pPmSamplingObject = object_.get(), .pMetricNames = metrics.names(),
                                .numMetrics = metrics.size(), .maxSamples = capacity_))
                .counterDataSize;
        if (size_bytes <= max_image_bytes) return image_.resize(size_bytes);
    }
}

void PmSession::clear_image() {
    call_profiler(profiler().cuptiPmSamplingCounterDataImageInitialize, "make room for samples",
                  WARPWAVE_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params,
                                  .pPmSamplingObject = object_.get(),
                                  .counterDataSize = image_.size(), .pCounterData = image_.data()));
    read_count_ = 0;
}

std::uint64_t PmSession::delay_ns(std::uint64_t interval_ns) {
    return interval_ns + record_latency_ns;
}

void PmSession::start() {
    if (read_count_ >= capacity_ / 4) clear_image();
    times_ = SampleTimes(interval_ns_);
    call_profiler(
        profiler().cuptiPmSamplingStart, "start PM sampling",
        WARPWAVE_PARAMS(CUpti_PmSampling_Start_Params, .pPmSamplingObject = object_.get()));
    sleep_ns(delay_ns(interval_ns_));
    started_ns_ = boottime_ns();
}

bool PmSession::stop(std::vector<Sample>& samples) {
    const std::uint64_t duration_ns = boottime_ns() - started_ns_;
    sleep_ns(delay_ns(interval_ns_));
    call_profiler(
        profiler().cuptiPmSamplingStop, "stop PM sampling",
        WARPWAVE_PARAMS(CUpti_PmSampling_Stop_Params, .pPmSamplingObject = object_.get()));
    Progress progress = Progress::behind;
    while (progress == Progress::behind) progress = decode(samples);
    const std::uint64_t drift_ns = duration_ns / 1000;  // the most between the two clocks
    return progress == Progress::caught_up && times_.span_ns() + drift_ns >= duration_ns;
}

PmSession::Progress PmSession::decode(std::vector<Sample>& samples) {
    const char* const action = "decode samples";
    const OwnCalls own;
    auto decoding =
        WARPWAVE_PARAMS(CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = object_.get(),
                        .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
    const CUptiResult result = profiler().cuptiPmSamplingDecodeData(&decoding);
    if (decoding.overflow != 0) return Progress::overflowed;
    check_counting(result, action);

    const auto counts = call_profiler(
        profiler().cuptiPmSamplingGetCounterDataInfo, action,
        WARPWAVE_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params,
                        .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size()));
    while (read_count_ < counts.numCompletedSamples) read_sample(read_count_++, samples);

    const bool is_full =
        decoding.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
    const bool holds_spills = counts.numPopulatedSamples > counts.numCompletedSamples;
    if (is_full && holds_spills) return Progress::overflowed;
    if (is_full || (!holds_spills && read_count_ >= capacity_ / 2)) clear_image();
    return is_full ? Progress::behind : Progress::caught_up;
}

void PmSession::read_sample(std::size_t index, std::vector<Sample>& samples) {
    const auto info = call_profiler(
        profiler().cuptiPmSamplingCounterDataGetSampleInfo, "decode samples",
        WARPWAVE_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params,
                        .pPmSamplingObject = object_.get(), .pCounterDataImage = image_.data(),
                        .counterDataImageSize = image_.size(), .sampleIndex = index));
    std::optional<Sample> sample = times_.place(info.startTimestamp, info.endTimestamp);
    if (!sample) return;
    sample->reading = metrics_of(*program_).evaluate(image_, index);
    samples.push_back(std::move(*sample));
}

// Under steady load the image always holds spills. Its last sample is then decoded before another
// has ended, so that there is none to drop.
std::uint64_t PmSession::patience_ns() const {
    const bool is_nearly_full = (capacity_ - read_count_) * interval_ns_ < 4 * usual_patience_ns;
    return is_nearly_full ? ns_per_ms : usual_patience_ns;
}

}  // namespace warpwave::cuda
