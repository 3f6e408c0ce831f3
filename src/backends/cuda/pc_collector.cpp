#include "backends/cuda/pc_collector.hpp"

#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/claim.hpp"
#include "backends/cuda/contexts.hpp"
#include "backends/cuda/kernel_tracing.hpp"
#include "backends/cuda/machine_lock.hpp"
#include "backends/cuda/profiler.hpp"
#include "backends/cuda/sass_decoder.hpp"
#include "services/catalogue/refusal.hpp"

namespace warpwave::cuda {
namespace {

#define PARAMS(Name, ...)                                                        \
    CUpti_PCSampling##Name##Params {                                             \
        .size = CUpti_PCSampling##Name##ParamsSize, .ctx = context_, __VA_ARGS__ \
    }
#define ATTRIBUTE(NAME, ...)                                                                  \
    CUpti_PCSamplingConfigurationInfo {                                                       \
        .attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##NAME, .attributeData = { \
            __VA_ARGS__                                                                       \
        }                                                                                     \
    }

constexpr std::uint32_t decoding_period_ms = 10;

// A sample takes 13 bytes, so this lasts a busy H100 for 0.3 s or more.
std::size_t hardware_buffer_bytes(std::uint64_t interval) {
    return interval < (1 << 16) ? 64 << 20 : 32 << 20;
}

// After a start that fails because they are taken, CUPTI reports nothing more, not even kernels.
void require_free_counters(CUcontext context) {
    const CurrentContext current(context);
    CUdevice device = 0;
    check_driver(WARPWAVE_DRIVER(cuCtxGetDevice, &device), "find a context's GPU");
    initialize_profiler();
    try {
        read_availability(device);
    } catch (const counters::Refusal& refusal) {
        if (refusal.cause() == counters::Refusal::Cause::busy) throw;
    }
}

// Room for CUPTI to put instructions into. It keeps those that do not fit for the next time.
struct Tray {
    static constexpr std::size_t capacity = 2048;

    explicit Tray(std::size_t reason_count) : pcs(capacity), reasons(capacity * reason_count) {
        for (std::size_t index = 0; index < capacity; ++index) {
            pcs[index].size = sizeof pcs[index];
            pcs[index].stallReason = &reasons[index * reason_count];
        }
    }

    std::vector<CUpti_PCSamplingPCData> pcs;
    std::vector<CUpti_PCSamplingStallReason> reasons;
    CUpti_PCSamplingData data{
        .size = sizeof data, .collectNumPcs = capacity, .pPcData = pcs.data()};
};

// It always uses CUPTI's continuous mode. In its serialized one a launch waits for its kernel,
// which may be waiting for the program.
class CuptiCollector final : public PcCollector {
  public:
    CuptiCollector(CUcontext context, AgentId agent, std::function<void()> give_way)
        : claim_(agent, Facility::pc_sampling, std::move(give_way)),
          context_(context),
          decoder_(std::bind_front(find_code, context)) {
        require_free_counters(context);
        call(profiler().cuptiPCSamplingEnable, "enable PC sampling", PARAMS(Enable));
    }

    CuptiCollector(const CuptiCollector&) = delete;
    CuptiCollector& operator=(const CuptiCollector&) = delete;
    ~CuptiCollector() override { disable(); }

    void configure(std::uint64_t interval) {
        std::vector<std::uint32_t> reasons = learn_reasons();
        const auto exponent = static_cast<std::uint32_t>(std::countr_zero(interval));
        std::array attributes{
            ATTRIBUTE(SAMPLING_PERIOD, .samplingPeriodData = {exponent}),
            ATTRIBUTE(STALL_REASON, .stallReasonData = {reasons.size(), reasons.data()}),
            ATTRIBUTE(COLLECTION_MODE,
                      .collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS}),
            ATTRIBUTE(ENABLE_START_STOP_CONTROL, .enableStartStopControlData = {1}),
            ATTRIBUTE(SAMPLING_DATA_BUFFER, .samplingDataBufferData = {&cuptis_tray_->data}),
            ATTRIBUTE(HARDWARE_BUFFER_SIZE,
                      .hardwareBufferSizeData = {hardware_buffer_bytes(interval)}),
            ATTRIBUTE(WORKER_THREAD_PERIODIC_SLEEP_SPAN,
                      .workerThreadPeriodicSleepSpanData = {decoding_period_ms})};
        call(profiler().cuptiPCSamplingSetConfigurationAttribute, "configure PC sampling",
             PARAMS(ConfigurationInfo, .numAttributes = attributes.size(),
                    .pPCSamplingConfigurationInfo = attributes.data()));
    }

    void start() override {
        call(profiler().cuptiPCSamplingStart, "start PC sampling", PARAMS(Start));
        machine_lock_.reset();
    }

    void stop() override { call(profiler().cuptiPCSamplingStop, "stop PC sampling", PARAMS(Stop)); }

    Harvest read() override {
        Harvest harvest;
        CUpti_PCSamplingData& data = our_tray_->data;
        auto params = PARAMS(GetData, .pcSamplingData = &data);
        do {
            const OwnCalls own;
            const CUptiResult result = profiler().cuptiPCSamplingGetData(&params);
            harvest.has_overflowed |= result == CUPTI_ERROR_OUT_OF_MEMORY;
            if (harvest.has_overflowed) break;
            check_counting(result, "read PC samples");
            decoder_.decode(data, harvest);
        } while (data.totalNumPcs > 0);
        return harvest;
    }

    Harvest close() override {
        disable();
        Harvest harvest;
        if (cuptis_tray_->data.totalNumPcs > 0) decoder_.decode(cuptis_tray_->data, harvest);
        return harvest;
    }

    void abandon() override {
        is_enabled_ = false;
        std::ignore = cuptis_tray_.release();
    }

  private:
    template <typename Params>
    void call(CUptiResult (*function)(Params*), const char* action, Params params) {
        const CurrentContext current(context_);
        call_profiler(function, action, params);
    }

    // Gives the indexes of all metrics, since CUPTI's totals need more than the reasons.
    std::vector<std::uint32_t> learn_reasons() {
        std::size_t count = 0;
        call(profiler().cuptiPCSamplingGetNumStallReasons, "count stall reasons",
             PARAMS(GetNumStallReasons, .numStallReasons = &count));
        std::vector<std::uint32_t> indexes(count);
        std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> texts(count);
        std::vector<char*> names;
        names.reserve(count);
        for (auto& text : texts) names.push_back(text.data());
        call(profiler().cuptiPCSamplingGetStallReasons, "list stall reasons",
             PARAMS(GetStallReasons, .numStallReasons = count, .stallReasonIndex = indexes.data(),
                    .stallReasons = names.data()));
        bool has_reasons = false;
        for (std::size_t at = 0; at < count; ++at) {
            has_reasons |= decoder_.add_reason(indexes[at], names[at]);
        }
        // It has no error for that.
        if (!has_reasons) check_counting(CUPTI_ERROR_NOT_SUPPORTED, "list stall reasons");
        cuptis_tray_ = std::make_unique<Tray>(count);
        our_tray_ = std::make_unique<Tray>(count);
        return indexes;
    }

    void disable() {
        if (!std::exchange(is_enabled_, false)) return;
        const CurrentContext current(context_);
        const OwnCalls own;
        auto params = PARAMS(Disable);
        profiler().cuptiPCSamplingDisable(&params);
    }

    const Claim claim_;
    std::optional<MachineLock> machine_lock_{std::in_place};  // until the first start
    const KernelTracing tracing_{KernelTracing::State::kept_on};
    CUcontext context_;
    SampleDecoder decoder_;
    std::unique_ptr<Tray> cuptis_tray_;  // which it fills by itself, and read() empties
    std::unique_ptr<Tray> our_tray_;
    bool is_enabled_ = true;
};

}  // namespace

std::unique_ptr<PcCollector> open_pc_collector(CUcontext context, const records::Sampling& plan,
                                               std::function<void()> give_way) {
    auto collector = std::make_unique<CuptiCollector>(context, plan.agent, std::move(give_way));
    collector->configure(plan.interval);
    return collector;
}

}  // namespace warpwave::cuda
