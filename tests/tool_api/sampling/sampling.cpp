#include "tool_api/sampling/sampling.hpp"

#include <algorithm>
#include <span>

#include "tool_api/waits.hpp"

namespace {

template <typename Record>
Sample sample_in(const rocprofiler_record_header_t& header) {
    const auto& record = *static_cast<const Record*>(header.payload);
    EXPECT_EQ(record.size, sizeof record);
    return {header.kind,
            record.pc,
            record.timestamp,
            record.dispatch_id,
            record.correlation_id.internal,
            record.correlation_id.external.value,
            record.hw_id};
}

}  // namespace

SamplingConfigurations configurations_of(rocprofiler_agent_id_t agent,
                                         rocprofiler_status_t* status) {
    SamplingConfigurations all;
    const auto keep = [](const rocprofiler_pc_sampling_configuration_t* listed, size_t count,
                         void* data) {
        static_cast<SamplingConfigurations*>(data)->assign(listed, listed + count);
        return ROCPROFILER_STATUS_SUCCESS;
    };
    const auto result = rocprofiler_query_pc_sampling_agent_configurations(agent, keep, &all);
    if (status != nullptr) *status = result;
    return all;
}

rocprofiler_context_id_t Sampling::context() {
    if (context_.handle == 0) {
        EXPECT_OK(rocprofiler_create_context(&context_));
    }
    return context_;
}

rocprofiler_buffer_id_t Sampling::buffer() {
    if (buffer_.handle == 0) in_buffer();
    return buffer_;
}

Sampling& Sampling::in_buffer(BufferShape shape) {
    const auto on_records = [](rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                               rocprofiler_record_header_t** headers, size_t count, void* data,
                               uint64_t drop_count) {
        auto& self = *static_cast<Sampling*>(data);
        for (const auto* header : std::span(headers, count)) self.take(*header);
        self.drop_count_ = drop_count;
    };
    EXPECT_OK(rocprofiler_create_buffer(context(), shape.size_bytes, shape.watermark_bytes,
                                        shape.policy, on_records, this, &buffer_));
    for (const auto kind : {kernel_records, retirement_records}) {
        EXPECT_OK(
            rocprofiler_configure_buffer_tracing_service(context_, kind, nullptr, 0, buffer_));
    }
    return *this;
}

rocprofiler_status_t Sampling::try_agent(rocprofiler_agent_id_t agent, uint64_t interval,
                                         int flags) {
    rocprofiler_status_t status{};
    const SamplingConfigurations offers = configurations_of(agent, &status);
    if (offers.empty()) return status;
    return rocprofiler_configure_pc_sampling_service(context(), agent, offers[0].method,
                                                     offers[0].unit, interval, buffer(), flags);
}

void Sampling::start() { EXPECT_OK(rocprofiler_start_context(context_)); }
void Sampling::stop() { EXPECT_OK(rocprofiler_stop_context(context_)); }
void Sampling::flush() { EXPECT_OK(rocprofiler_flush_buffer(buffer_)); }

void Sampling::await_kernels(size_t count) {
    wait_until([&] {
        flush();
        const std::lock_guard lock(mutex_);
        return kernels_.size() >= count && std::ranges::all_of(kernels_, [&](const auto& kernel) {
                   return retired_.contains(kernel.correlation_id.internal);
               });
    });
}

Samples Sampling::samples() const {
    const std::lock_guard lock(mutex_);
    return samples_;
}

std::vector<KernelRecord> Sampling::kernels() const {
    const std::lock_guard lock(mutex_);
    return kernels_;
}

void Sampling::take(const rocprofiler_record_header_t& header) {
    const std::lock_guard lock(mutex_);
    if (header.category == ROCPROFILER_BUFFER_CATEGORY_TRACING) {
        using Retirement = rocprofiler_buffer_tracing_correlation_id_retirement_record_t;
        if (header.kind == kernel_records) {
            kernels_.push_back(*static_cast<const KernelRecord*>(header.payload));
        } else {
            retired_.insert(
                static_cast<const Retirement*>(header.payload)->internal_correlation_id);
        }
        return;
    }
    ASSERT_EQ(header.category, ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING);
    if (header.kind == ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE) return;
    Sample& sample = samples_.emplace_back(
        header.kind == ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE
            ? sample_in<rocprofiler_pc_sampling_record_host_trap_v0_t>(header)
            : sample_in<rocprofiler_pc_sampling_record_stochastic_v0_t>(header));
    sample.follows_retirement = retired_.contains(sample.id);
}
