// The PC sampling service: from a session's samples to records in a tool's buffer.
#include <rocprofiler-sdk/pc_sampling.h>
#include <warpwave/sampling.h>

#include <bit>

#include "runtime/definitions.hpp"
#include "sdk/counter_configs.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/refusals.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"
#include "services/pc_sampling/session.hpp"

namespace warpwave::sdk {
namespace {

using records::PcSample;
using sampling::Correlation;
using sampling::Refusal;
using Stochastic = rocprofiler_pc_sampling_record_stochastic_v0_t;

template <typename Record>
void fill_in(Record& record, const PcSample& sample, Correlation correlation) {
    record.hw_id = std::bit_cast<rocprofiler_pc_sampling_hw_id_v0_t>(sample.hardware_id);
    record.pc = {number(sample.object), sample.offset};
    record.exec_mask = sample.exec_mask;
    record.timestamp = sample.time_ns;
    record.dispatch_id = number(sample.dispatch);
    record.correlation_id = {number(correlation.internal), {correlation.external}};
    record.workgroup_id = {sample.workgroup.x, sample.workgroup.y, sample.workgroup.z};
    record.wave_in_group = sample.wave_in_group;
    if constexpr (std::is_same_v<Record, Stochastic>) {
        record.flags.has_memory_counter = sample.has_memory_counters != 0;
        record.wave_issued = sample.is_issued != 0;
        record.inst_type = sample.instruction_type & 0x1f;
        record.wave_count = sample.wave_count;
        record.snapshot = std::bit_cast<rocprofiler_pc_sampling_snapshot_v0_t>(sample.snapshot);
        record.memory_counters =
            std::bit_cast<rocprofiler_pc_sampling_memory_counters_t>(sample.memory_counters);
    }
}

void fill_in(rocprofiler_pc_sampling_record_invalid_t&, const PcSample&, Correlation) {}

// Takes samples to the completion thread, which may wait for room in the buffer.
class Courier final : public sampling::Receiver {
  public:
    Courier(Buffer& buffer, bool is_stochastic) : buffer_(buffer), is_stochastic_(is_stochastic) {}

    void on_samples(std::span<const PcSample> samples, Correlation correlation) override {
        if (!buffer_.client().deliveries.is_open()) return;
        if (backlog_ > longest_backlog) {
            for (const PcSample& sample : samples) buffer_.count_drops(sample.count);
            return runtime::warn("PC samples were lost, because a tool takes them too slowly");
        }
        backlog_ += samples.size();
        post_completion([this, correlation, all = std::vector(samples.begin(), samples.end())] {
            for (const PcSample& sample : all) add(sample, correlation);
            backlog_ -= all.size();
        });
    }

    void on_loss(std::uint64_t sample_count) override {
        buffer_.count_drops(sample_count);
        runtime::warn(
            "PC samples were lost, as a tool's drop_count shows: choose a longer interval");
    }

  private:
    // The device cannot be made to wait, so this bounds the memory: about 100 MB.
    static constexpr std::size_t longest_backlog = 1 << 20;

    void add(const PcSample& sample, Correlation correlation) {
        if (sample.is_invalid != 0) {
            add<rocprofiler_pc_sampling_record_invalid_t>(
                ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE, sample, correlation);
        } else if (is_stochastic_) {
            add<Stochastic>(ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE, sample,
                            correlation);
        } else {
            add<rocprofiler_pc_sampling_record_host_trap_v0_t>(
                ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE, sample, correlation);
        }
    }

    template <typename Record>
    void add(unsigned kind, const PcSample& sample, Correlation correlation) {
        Record record{sizeof record};
        fill_in(record, sample, correlation);
        for (std::uint32_t copy = 0; copy < sample.count; ++copy) {
            buffer_.add(
                ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING, kind, [&] { return record; },
                read_ticks_in_order(runtime::tick_source));
        }
    }

    Buffer& buffer_;
    const bool is_stochastic_;
    std::atomic<std::size_t> backlog_{0};
};

Status sampling_entry(const auto& body) noexcept {
    return counting_entry([&]() -> Status {
        try {
            return body();
        } catch (const Refusal& refusal) {
            const Status status = report(refusal);
            switch (refusal.cause()) {
                case Refusal::Cause::not_on_agent:
                    return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
                case Refusal::Cause::no_counters:
                case Refusal::Cause::forbidden:
                case Refusal::Cause::busy:
                    return ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE;
                default:
                    return status;
            }
        }
    });
}

bool is_sampled_elsewhere(const ToolContext& own) {
    bool is_found = false;
    contexts.for_each([&](ToolContext& context) {
        is_found |= &context != &own && context.counting().samples_code();
    });
    return is_found;
}

}  // namespace

extern "C" Status rocprofiler_configure_pc_sampling_service(
    rocprofiler_context_id_t context_id, rocprofiler_agent_id_t agent_id,
    rocprofiler_pc_sampling_method_t method, rocprofiler_pc_sampling_unit_t unit, uint64_t interval,
    rocprofiler_buffer_id_t buffer_id, int flags) {
    return sampling_entry([&] {
        if (client_being_set_up() == nullptr) return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        const AgentId agent = known_agent(agent_id);
        ToolContext* const context = contexts.find(context_id.handle);
        if (context == nullptr) return ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND;
        Buffer* const buffer = find_buffer(buffer_id);
        if (buffer == nullptr) return ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND;
        if (const Status status = context->counting().check_sampling(agent)) return status;
        if (is_sampled_elsewhere(*context)) {
            throw Refusal(Refusal::Cause::failed, "only one context in a process can sample PCs");
        }
        if (method <= 0 || method >= ROCPROFILER_PC_SAMPLING_METHOD_LAST || unit <= 0 ||
            unit >= ROCPROFILER_PC_SAMPLING_UNIT_LAST || interval == 0) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        const records::Sampling plan{agent, static_cast<records::SamplingMethod>(method),
                                     static_cast<records::SamplingUnit>(unit), interval,
                                     (flags & WARPWAVE_PC_SAMPLING_FLAG_CONTINUOUS) == 0};
        auto courier =
            std::make_unique<Courier>(*buffer, method == ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC);
        sampling::Session& session = sampling::Session::open(plan, *courier, context);
        std::ignore = courier.release();
        buffer->expect_samples();
        context->counting().add_sampling(session);
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

extern "C" Status rocprofiler_query_pc_sampling_agent_configurations(
    rocprofiler_agent_id_t agent_id, rocprofiler_available_pc_sampling_configurations_cb_t cb,
    void* user_data) {
    return sampling_entry([&] {
        const AgentId agent = known_agent(agent_id);
        if (cb == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        // Tools ask every agent, and need no message about the host.
        if (agent == AgentId::host) return ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE;
        std::vector<rocprofiler_pc_sampling_configuration_t> listed;
        for (const sampling::Configuration& offer : sampling::configurations_of(agent)) {
            listed.push_back({sizeof(rocprofiler_pc_sampling_configuration_t),
                              static_cast<rocprofiler_pc_sampling_method_t>(offer.method),
                              static_cast<rocprofiler_pc_sampling_unit_t>(offer.unit),
                              offer.min_interval, offer.max_interval,
                              offer.needs_power_of_two
                                  ? ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2
                                  : ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_NONE});
        }
        return cb(listed.data(), listed.size(), user_data);
    });
}

}  // namespace warpwave::sdk
