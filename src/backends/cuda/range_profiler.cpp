#include "backends/cuda/range_profiler.hpp"

#include "backends/cuda/claim.hpp"
#include "backends/cuda/contexts.hpp"
#include "base/error.hpp"

#if HAS_RANGE_PROFILER
#include "backends/cuda/metric_set.hpp"
#include "backends/cuda/profiler.hpp"

namespace warpwave::cuda {
namespace {

// Ranges are pushed by hand. With automatic ones the launch itself waits for the kernel, nothing
// but their order tells them apart, and a graph spoils them all.
//
// Once started, CUPTI silently ignores another set of metrics, so each set has its own object.
class CuptiRanges final : public RangeProfiler {
  public:
    CuptiRanges(CUcontext context, std::shared_ptr<const counters::Program> program,
                std::size_t max_ranges, std::function<void()> give_way)
        : claim_(program->agent, Facility::range_profiler, std::move(give_way)),
          context_(context),
          program_(std::move(program)),
          max_ranges_(max_ranges) {
        initialize_profiler();
        object_ = call(profiler().cuptiRangeProfilerEnable, "enable counting",
                       WARPWAVE_PARAMS(CUpti_RangeProfiler_Enable_Params, .ctx = context))
                      .pRangeProfilerObject;
    }

    ~CuptiRanges() override {
        if (object_ == nullptr) return;
        const CurrentContext current(context_);
        const OwnCalls own;
        auto stop =
            WARPWAVE_PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = object_);
        auto disable =
            WARPWAVE_PARAMS(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = object_);
        if (is_started_) profiler().cuptiRangeProfilerStop(&stop);
        profiler().cuptiRangeProfilerDisable(&disable);
    }

    void reset() override {
        if (data_.empty()) data_.resize(data_size());
        call(profiler().cuptiRangeProfilerCounterDataImageInitialize, "prepare for counting",
             WARPWAVE_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                             .pRangeProfilerObject = object_, .counterDataSize = data_.size(),
                             .pCounterData = data_.data()));
        const std::vector<std::uint8_t>& config = metrics().config_image();
        call(profiler().cuptiRangeProfilerSetConfig, "choose the counters",
             WARPWAVE_PARAMS(CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = object_,
                             .configSize = config.size(), .pConfig = config.data(),
                             .counterDataImageSize = data_.size(),
                             .pCounterDataImage = data_.data(), .range = CUPTI_UserRange,
                             .replayMode = CUPTI_UserReplay, .maxRangesPerPass = max_ranges_,
                             .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1));
    }

    void start_pass() override {
        call(profiler().cuptiRangeProfilerStart, "start counting",
             WARPWAVE_PARAMS(CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = object_));
        is_started_ = true;
    }

    void push(const std::string& name) override {
        call(profiler().cuptiRangeProfilerPushRange, "count a kernel",
             WARPWAVE_PARAMS(CUpti_RangeProfiler_PushRange_Params, .pRangeProfilerObject = object_,
                             .pRangeName = name.c_str()));
    }

    void pop() override {
        call(profiler().cuptiRangeProfilerPopRange, "finish counting a kernel",
             WARPWAVE_PARAMS(CUpti_RangeProfiler_PopRange_Params, .pRangeProfilerObject = object_));
    }

    void stop_pass() override {
        is_started_ = false;
        has_all_passes_ =
            call(profiler().cuptiRangeProfilerStop, "stop counting",
                 WARPWAVE_PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = object_))
                .isAllPassSubmitted != 0;
    }

    std::vector<std::string> decode() override {
        if (!has_all_passes_) throw Error("CUPTI needs more passes than it announced");
        const auto decoded = call(profiler().cuptiRangeProfilerDecodeData, "read the counters",
                                  WARPWAVE_PARAMS(CUpti_RangeProfiler_DecodeData_Params,
                                                  .pRangeProfilerObject = object_));
        if (decoded.numOfRangeDropped > 0) throw Error("CUPTI dropped some of their values");
        const auto data = call(profiler().cuptiRangeProfilerGetCounterDataInfo, "read the counters",
                               WARPWAVE_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params,
                                               .pCounterDataImage = data_.data(),
                                               .counterDataImageSize = data_.size()));
        std::vector<std::string> names(data.numTotalRanges);
        for (std::size_t range = 0; range < names.size(); ++range) names[range] = name_of(range);
        return names;
    }

    counters::Reading evaluate(std::size_t range) override {
        return metrics().evaluate(data_, range);
    }

    void abandon() override { object_ = nullptr; }

  private:
    const MetricSet& metrics() const { return metrics_of(*program_); }

    template <typename Params>
    Params call(CUptiResult (*function)(Params*), const char* action, Params params) const {
        const CurrentContext current(context_);
        return call_profiler(function, action, params);
    }

    std::size_t data_size() const {
        return call(profiler().cuptiRangeProfilerGetCounterDataSize, "prepare for counting",
                    WARPWAVE_PARAMS(
                        CUpti_RangeProfiler_GetCounterDataSize_Params,
                        .pRangeProfilerObject = object_, .pMetricNames = metrics().names(),
                        .numMetrics = metrics().size(), .maxNumOfRanges = max_ranges_,
                        .maxNumRangeTreeNodes = static_cast<std::uint32_t>(max_ranges_)))
            .counterDataSize;
    }

    std::string name_of(std::size_t range) const {
        const char* const name =
            call(profiler().cuptiRangeProfilerCounterDataGetRangeInfo, "read the counters",
                 WARPWAVE_PARAMS(CUpti_RangeProfiler_CounterData_GetRangeInfo_Params,
                                 .pCounterDataImage = data_.data(),
                                 .counterDataImageSize = data_.size(), .rangeIndex = range,
                                 .rangeDelimiter = "/"))
                .rangeName;
        return name != nullptr ? name : "";
    }

    const Claim claim_;
    CUcontext context_;
    std::shared_ptr<const counters::Program> program_;
    std::size_t max_ranges_;
    CUpti_RangeProfiler_Object* object_ = nullptr;
    std::vector<std::uint8_t> data_;
    bool is_started_ = false;
    bool has_all_passes_ = false;
};

}  // namespace

std::unique_ptr<RangeProfiler> open_range_profiler(CUcontext context,
                                                   std::shared_ptr<const counters::Program> program,
                                                   std::size_t max_ranges,
                                                   std::function<void()> give_way) {
    if (dynamic_cast<const MetricSet*>(program->setup.get()) == nullptr) {
        throw Error("their counters belong to another runtime than CUDA");
    }
    return std::make_unique<CuptiRanges>(context, std::move(program), max_ranges,
                                         std::move(give_way));
}

}  // namespace warpwave::cuda

#else

std::unique_ptr<warpwave::cuda::RangeProfiler> warpwave::cuda::open_range_profiler(
    CUcontext, std::shared_ptr<const counters::Program>, std::size_t, std::function<void()>) {
    throw Error("this warpwave was built without the CUDA toolkit 12.6 or later");
}

#endif
