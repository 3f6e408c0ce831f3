#include <fmt/core.h>
#include <rocprofiler-sdk/buffer_tracing.h>

#include <algorithm>

#include "analysis/names.hpp"
#include "base/overloaded.hpp"
#include "export/json/process.hpp"

namespace warpwave::exports::json {
namespace {

using analysis::Domain;
using namespace records;

void write_times(Writer& out, const auto& event) {
    out.field("start_timestamp", event.start_ns).field("end_timestamp", event.end_ns);
}

// Writes the members of one record.
class RecordWriter {
  public:
    RecordWriter(Writer& out, const Process& process) : out_(out), process_(process) {}

    void write(const ApiCall& call, Domain domain) {
        std::size_t size = sizeof(rocprofiler_buffer_tracing_hsa_api_record_t);
        if (domain == Domain::hip_api)
            size = sizeof(rocprofiler_buffer_tracing_hip_api_ext_record_t);
        if (domain == Domain::rocdecode_api) {
            size = sizeof(rocprofiler_buffer_tracing_rocdecode_api_ext_record_t);
        }
        begin(size, process_.names.kind_of(call.api), call.operation, call.thread);
        write_ids_and_times(call, call.ancestor);
        if (domain != Domain::hip_api && domain != Domain::rocdecode_api) return;
        // A trace has none of these three.
        out_.key("args").list([] {});
        out_.key("retval").object([&] { out_.field("uint64_t_retval", 0); });
        if (domain == Domain::hip_api) out_.handle("stream_id", 0);
    }

    void write(const KernelDispatch& launch) {
        begin(sizeof(rocprofiler_buffer_tracing_kernel_dispatch_record_t),
              ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_COMPLETE,
              launch.work.thread);
        write_launch(out_, process_, launch);
        out_.handle("stream_id", number(launch.work.stream));
    }

    void write(const MemoryCopy& copy) {
        begin(sizeof(rocprofiler_buffer_tracing_memory_copy_record_t),
              ROCPROFILER_BUFFER_TRACING_MEMORY_COPY, number(copy.operation), copy.work.thread);
        write_ids_and_times(copy.work);
        out_.handle("dst_agent_id", number(copy.destination));
        out_.handle("src_agent_id", number(copy.source));
        out_.field("bytes", copy.size_bytes).handle("stream_id", number(copy.work.stream));
    }

    void write(const MemoryAllocation& allocation) {
        begin(sizeof(rocprofiler_buffer_tracing_memory_allocation_record_t),
              ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION, number(allocation.operation),
              allocation.thread);
        write_ids_and_times(allocation);
        out_.handle("agent_id", number(allocation.agent));
        out_.field("address", fmt::format("{:#018x}", allocation.address));
        out_.field("allocation_size", allocation.size_bytes).handle("stream_id", 0);
    }

    void write(const ScratchMemory& scratch) {
        begin(sizeof(rocprofiler_buffer_tracing_scratch_memory_record_t),
              ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY, number(scratch.operation), scratch.thread);
        write_ids_and_times(scratch, CorrelationId::none);
        out_.handle("agent_id", number(scratch.agent)).handle("queue_id", number(scratch.queue));
        out_.field("flags", scratch.flags).field("allocation_size", scratch.size_bytes);
    }

  private:
    void begin(std::size_t size, std::uint32_t kind, std::uint32_t operation, ThreadId thread) {
        out_.field("size", size).field("kind", kind);
        out_.field("operation", process_.names.known_operation(kind, operation));
        out_.field("thread_id", number(thread));
    }

    void write_ids_and_times(const auto& event, std::optional<CorrelationId> ancestor = {}) {
        out_.key("correlation_id").object([&] {
            out_.field("internal", number(event.correlation)).field("external", 0);
            if (ancestor) out_.field("ancestor", number(*ancestor));
        });
        write_times(out_, event);
    }

    Writer& out_;
    const Process& process_;
};

template <typename Event>
void write_events(Writer& out, const Process& process, std::string_view name) {
    RecordWriter record(out, process);
    out.key(name).list([&] {
        if (process.source.count_of(Event::kind) == 0) return;
        process.source.for_each_event(
            [&](const Event& event) { out.object([&] { record.write(event); }); });
    });
}

void write_calls(Writer& out, const Process& process, Domain domain) {
    std::vector<Api> apis;
    for (const auto& [api, operation] : process.inventory.operations) {
        const bool is_new = apis.empty() || apis.back() != api;
        if (is_new && analysis::domain_of(api) == domain) apis.push_back(api);
    }
    RecordWriter record(out, process);
    const auto add = [&](const ApiCall& call) {
        if (std::ranges::count(apis, call.api) != 0)
            out.object([&] { record.write(call, domain); });
    };
    out.key(analysis::file_stem(domain)).list([&] {
        if (apis.empty()) return;
        process.source.for_each_event(
            Overloaded{add, [&](const Marker& marker) { add(marker.call); }});
    });
}

}  // namespace

void write_launch(Writer& out, const Process& process, const KernelDispatch& launch) {
    out.key("correlation_id").object([&] {
        out.field("internal", number(launch.work.correlation));
        out.field("external", process.renames_kernels() ? number(launch.label) : 0);
    });
    write_times(out, launch.work);
    out.key("dispatch_info").object([&] {
        out.field("size", offsetof(rocprofiler_kernel_dispatch_info_t, reserved_padding));
        out.handle("agent_id", number(launch.agent)).handle("queue_id", number(launch.work.queue));
        out.field("kernel_id", process.kernel_indices.of(launch.kernel));
        out.field("dispatch_id", number(launch.dispatch));
        out.field("private_segment_size", launch.private_bytes);
        out.field("group_segment_size", launch.shared_bytes);
        out.field("workgroup_size", launch.workgroup).field("grid_size", launch.grid);
    });
}

void write_messages(Writer& out, const Process& process) {
    const auto write_pair = [&](std::uint64_t key, TextId text) {
        out.object([&] { out.field("key", key).field("value", process.catalog.text(text)); });
    };
    out.key("marker_api").list([&] {
        if (process.source.count_of(EventKind::marker) == 0) return;
        process.source.for_each_event([&](const Marker& marker) {
            write_pair(number(marker.call.correlation), marker.text);
        });
    });
    out.key("correlation_id").object([&] {
        out.key("external").list([&] {
            if (!process.renames_kernels()) return;
            for (const TextId label : process.inventory.labels) write_pair(number(label), label);
        });
    });
}

void write_trace_records(Writer& out, const Process& process) {
    write_events<KernelDispatch>(out, process, "kernel_dispatch");
    constexpr std::array first{Domain::hip_api, Domain::hsa_api, Domain::marker_api,
                               Domain::rccl_api};
    for (const Domain domain : first) write_calls(out, process, domain);
    write_events<MemoryCopy>(out, process, "memory_copy");
    write_events<MemoryAllocation>(out, process, "memory_allocation");
    write_events<ScratchMemory>(out, process, "scratch_memory");
    for (const records::DomainNames& names : records::domains) {
        if (names.library.empty() || std::ranges::count(first, names.domain) > 0) continue;
        write_calls(out, process, names.domain);
    }
    write_calls(out, process, Domain::openmp);
}

}  // namespace warpwave::exports::json
