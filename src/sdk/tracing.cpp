// How a tool's context turns device work, and all else but calls, into callbacks and records.

#include "runtime/runtime.hpp"
#include "sdk/payloads.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

using runtime::Topic;
using Course = runtime::ObservedWork::Course;

constexpr auto dispatch_kind = ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH;
constexpr auto copy_kind = ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY;

const records::MemoryCopy* as_copy(const runtime::ObservedWork& work) {
    return std::get_if<records::MemoryCopy>(&work.what.event);
}

// The tool API has no operation for them.
bool is_fill(const runtime::ObservedWork& work) {
    return as_copy(work) != nullptr && as_copy(work)->operation == records::CopyOperation::memset;
}

runtime::ObservedWork without_times(runtime::ObservedWork work) {
    std::visit([](auto& event) { event.work.start_ns = event.work.end_ns = 0; }, work.what.event);
    return work;
}

}  // namespace

void ToolContext::request_external_id(const Feed& feed, unsigned operation,
                                      const runtime::Origin& origin, Note& note) {
    const RequestService* const service = services_.request.get();
    if (service == nullptr || !service->kinds[feed.request]) return;
    client_.callbacks.pass([&] {
        rocprofiler_user_data_t id{};
        const int refusal =
            service->function(number(origin.thread), id_, feed.request, static_cast<int>(operation),
                              number(origin.correlation), &id, service->data);
        if (refusal != 0) return;
        note.external_id = id.value;
        note.is_settled = true;
    });
}

// Kernels and copies

void ToolContext::on_submit(const runtime::ObservedWork& work, Note& note) noexcept {
    const NoCancellation no_cancellation;
    runtime::guarded(expect_completion);
    if (is_fill(work)) return;
    if (const records::MemoryCopy* copy = as_copy(work)) {
        request_external_id(feed_of(Topic::copies), number(copy->operation), work.origin, note);
    } else {
        request_external_id(feed_of(Topic::kernels), ROCPROFILER_KERNEL_DISPATCH_ENQUEUE,
                            work.origin, note);
    }
    on_entered(work.origin.thread, note);
}

void ToolContext::on_enter(const runtime::ObservedWork& work, Note& note) noexcept {
    if (is_fill(work)) return;
    if (const records::MemoryCopy* copy = as_copy(work)) {
        call_back({copy_kind, number(copy->operation), enter, work.origin}, note,
                  copy_data(work.what));
    } else {
        call_back({dispatch_kind, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, enter, work.origin}, note,
                  dispatch_data(work.what));
    }
}

void ToolContext::on_enqueued(const runtime::ObservedWork& work, Note& note) noexcept {
    if (as_copy(work) != nullptr) return;
    const counters::Submitting submitting;
    call_back({dispatch_kind, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, leave, work.origin}, note,
              dispatch_data(work.what));
}

void ToolContext::on_complete(const runtime::ObservedWork& work, const Note& note) noexcept {
    if (is_fill(work) || !client_.callbacks.is_open()) return;
    runtime::guarded(
        [&] { post_completion([this, work, note] { report_completion(work, note); }); });
}

void ToolContext::report_completion(const runtime::ObservedWork& work, Note note) {
    // Tools count on having seen the beginning, for what they keep in the user data.
    if (work.course == Course::unannounced) {
        const runtime::ObservedWork beginning = without_times(work);
        on_enter(beginning, note);
        Note kept_from_enter = note;
        on_enqueued(beginning, kept_from_enter);
    }
    const bool has_record = work.course != Course::abandoned;
    // A tool that is being finalized gets both the callback and the record, or neither.
    const Gate::Visit visit(client_.callbacks);
    if (const records::MemoryCopy* copy = as_copy(work)) {
        const Event end{copy_kind, number(copy->operation), leave, work.origin};
        if (call_back(end, note, copy_data(work.what)) && has_record) {
            add_even_if_leaving(copy_record(work, note));
        }
    } else if (has_record) {
        const Event end{dispatch_kind, ROCPROFILER_KERNEL_DISPATCH_COMPLETE, instant, work.origin};
        if (call_back(end, note, dispatch_data(work.what))) {
            add_even_if_leaving(dispatch_record(work, note));
        }
    }
}

// Allocations

void ToolContext::on_enter(const runtime::ObservedAllocation& allocation, Note& note) noexcept {
    const Feed& feed = feed_of(Topic::allocations);
    const auto& [origin, event] = allocation;
    request_external_id(feed, number(event.operation), origin, note);
    on_entered(origin.thread, note);
    call_back({feed.callback, number(event.operation), enter, origin}, note,
              allocation_data(event));
}

void ToolContext::on_exit(const runtime::ObservedAllocation& allocation, Note& note) noexcept {
    const auto& [origin, event] = allocation;
    call_back({feed_of(Topic::allocations).callback, number(event.operation), leave, origin}, note,
              allocation_data(event));
    if (event.end_ns != 0) add_to_buffer(allocation_record(allocation, note));
}

// Scratch memory

void ToolContext::on_enter(const runtime::ObservedScratch& scratch, Note& note) noexcept {
    const Feed& feed = feed_of(Topic::scratch_memory);
    const unsigned operation = number(scratch.event.operation);
    request_external_id(feed, operation, scratch.origin, note);
    on_entered(scratch.origin.thread, note);
    call_back({feed.callback, operation, enter, scratch.origin}, note, scratch_data(scratch));
}

void ToolContext::on_exit(const runtime::ObservedScratch& scratch, Note& note) noexcept {
    call_back({feed_of(Topic::scratch_memory).callback, number(scratch.event.operation), leave,
               scratch.origin},
              note, scratch_data(scratch));
    add_to_buffer(scratch_record(scratch, note));
}

// Events that belong to no operation

void ToolContext::on_stream(const runtime::ObservedStream& stream, Note& note) noexcept {
    using Moment = runtime::ObservedStream::Moment;
    Event event{feed_of(Topic::streams).callback,
                ROCPROFILER_HIP_STREAM_SET,
                instant,
                {.thread = runtime::current_thread()}};
    if (stream.moment == Moment::created) event.operation = ROCPROFILER_HIP_STREAM_CREATE;
    if (stream.moment == Moment::destroyed) event.operation = ROCPROFILER_HIP_STREAM_DESTROY;
    if (stream.moment == Moment::entered) event.phase = enter;
    if (stream.moment == Moment::left) event.phase = leave;
    using Data = rocprofiler_callback_tracing_hip_stream_data_t;
    call_back(event, note, Data{sizeof(Data), {number(stream.id)}, {stream.handle}});
}

void ToolContext::on_retire(CorrelationId id, bool was_borne_by_work) noexcept {
    if (!client_.deliveries.is_open()) return;
    if (was_borne_by_work) {
        // Behind the work's own records.
        return runtime::guarded([&] { post_completion([this, id] { on_retire(id, false); }); });
    }
    const rocprofiler_buffer_tracing_correlation_id_retirement_record_t record{
        sizeof record, feed_of(Topic::retirements).buffer, boottime_ns(), number(id)};
    services_.buffers[record.kind].get()->buffer->add(record);
}

void ToolContext::call_back(const runtime::CodeObject& object, rocprofiler_callback_phase_t phase,
                            std::uint64_t* user_data) {
    const auto report = [&](unsigned operation, std::uint64_t& kept, const auto& payload) {
        Note note{.user_data = kept};
        call_back({feed_of(Topic::code_objects).callback,
                   operation,
                   phase,
                   {.thread = runtime::current_thread()}},
                  note, payload);
        kept = note.user_data;
    };
    report(ROCPROFILER_CODE_OBJECT_LOAD, *user_data, object_data(object));
    for (const runtime::Symbol& symbol : object.symbols) {
        report(ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, *++user_data,
               symbol_data(object, symbol));
        if (!symbol.host_function || phase != ROCPROFILER_CALLBACK_PHASE_LOAD) continue;
        std::uint64_t unkept = 0;
        report(ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER, unkept,
               host_symbol_data(object, symbol));
    }
}

void ToolContext::on_load(const runtime::CodeObject& object, std::uint64_t* user_data) noexcept {
    runtime::guarded([&] { call_back(object, ROCPROFILER_CALLBACK_PHASE_LOAD, user_data); });
}

void ToolContext::on_unload(const runtime::CodeObject& object, std::uint64_t* user_data) noexcept {
    runtime::guarded([&] { call_back(object, ROCPROFILER_CALLBACK_PHASE_UNLOAD, user_data); });
}

void ToolContext::on_runtime(const runtime::StartedRuntime& started) noexcept {
    const unsigned operation = number(started.runtime);
    if (known_instances_[operation].exchange(started.instance + 1) > started.instance) return;
    const Feed& feed = feed_of(Topic::runtime_starts);
    const ThreadId thread = runtime::current_thread();
    Note note;
    using Data = rocprofiler_callback_tracing_runtime_initialization_data_t;
    call_back({feed.callback, operation, instant, {.thread = thread}}, note,
              Data{sizeof(Data), started.version, started.instance});
    using Record = rocprofiler_buffer_tracing_runtime_initialization_record_t;
    add_to_buffer(Record{.size = sizeof(Record),
                         .kind = feed.buffer,
                         .operation = static_cast<decltype(Record::operation)>(operation),
                         .thread_id = number(thread),
                         .timestamp = boottime_ns(),
                         .version = started.version,
                         .instance = started.instance});
}

}  // namespace warpwave::sdk
