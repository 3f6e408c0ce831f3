// How a tool's context turns what it observes into callbacks and records.
#include <algorithm>
#include <cstring>

#include "records/openmp.hpp"
#include "runtime/runtime.hpp"
#include "sdk/api_table.hpp"
#include "sdk/openmp.hpp"
#include "sdk/payloads.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

using runtime::Topic;
using Course = runtime::ObservedWork::Course;

constexpr auto enter = ROCPROFILER_CALLBACK_PHASE_ENTER;
constexpr auto leave = ROCPROFILER_CALLBACK_PHASE_EXIT;
constexpr auto instant = ROCPROFILER_CALLBACK_PHASE_NONE;
constexpr auto dispatch_kind = ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH;
constexpr auto copy_kind = ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY;

template <typename Payload>
Payload call_data(const runtime::ObservedCall& call) {
    Payload data{};
    data.size = sizeof data;
    auto [bytes, size] = call.arguments;
    if (size == runtime::Arguments::size_in_table)
        size = argument_bytes(number(call.api), static_cast<int>(call.operation));
    if (bytes != nullptr) std::memcpy(&data.args, bytes, std::min(size, sizeof data.args));
    if constexpr (requires { data.retval; }) std::memcpy(&data.retval, &call.result, 8);
    return data;
}

template <typename Record>
Record call_record(const runtime::ObservedCall& call, const runtime::Note& note) {
    return {.size = sizeof(Record),
            .kind = feed_of(call.api).buffer,
            .operation = static_cast<int>(call.operation),
            .correlation_id = correlation_of(call.origin, note),
            .start_timestamp = call.start_ns,
            .end_timestamp = call.end_ns,
            .thread_id = number(call.origin.thread)};
}

rocprofiler_buffer_tracing_ompt_record_t openmp_record(const runtime::ObservedCall& call,
                                                       const runtime::Note& note) {
    auto record = call_record<rocprofiler_buffer_tracing_ompt_record_t>(call, note);
    std::ranges::fill(record.reserved, 0);
    describe_target(call_data<rocprofiler_callback_tracing_ompt_data_t>(call).args, record);
    return record;
}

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
        note.was_requested =
            service->function(number(origin.thread), id_, feed.request, static_cast<int>(operation),
                              number(origin.correlation), &id, service->data) == 0;
        if (note.was_requested) note.external_id = id.value;
    });
}

template <typename Payload>
void ToolContext::call_back(const Event& event, Note& note, Payload payload) {
    const auto* const service = services_.callbacks[event.kind].for_operation(event.operation);
    if (service == nullptr) return;
    rocprofiler_user_data_t user_data{note.user_data};
    client_.callbacks.pass([&] {
        service->function({.context_id = id_,
                           .thread_id = number(event.origin.thread),
                           .correlation_id = correlation_of(event.origin, note),
                           .kind = event.kind,
                           .operation = static_cast<int>(event.operation),
                           .phase = event.phase,
                           .payload = &payload},
                          &user_data, service->data);
    });
    note.user_data = user_data.value;
}

template <typename Record>
void ToolContext::add_to_buffer(const Record& record) {
    const auto* const service = services_.buffers[record.kind].for_operation(record.operation);
    if (service != nullptr && client_.callbacks.is_open()) service->buffer->add(record);
}

// Calls

void ToolContext::call_back(const runtime::ObservedCall& call, rocprofiler_callback_phase_t phase,
                            Note& note) {
    Event event{feed_of(call.api).callback, call.operation, phase, call.origin};
    if (call.api >= records::Api::opencl) {
        call_back(event, note, call_data<warpwave_callback_tracing_api_data_t>(call));
    } else if (call.api == records::Api::openmp) {
        if (!records::openmp_operations[call.operation].is_scope) {
            if (phase == leave) return;
            event.phase = instant;
        }
        call_back(event, note, call_data<rocprofiler_callback_tracing_ompt_data_t>(call));
    } else {
        call_back(event, note, call_data<rocprofiler_callback_tracing_marker_api_data_t>(call));
    }
}

void ToolContext::on_enter(const runtime::ObservedCall& call, Note& note) noexcept {
    const Feed& feed = feed_of(call.api);
    if (services_.request.get() != nullptr)
        request_external_id(feed, call.operation, call.origin, note);
    if (services_.callbacks[feed.callback].for_operation(call.operation) == nullptr) return;
    on_entered(call.origin.thread, note);
    call_back(call, enter, note);
}

void ToolContext::on_entered(ThreadId thread, Note& note) noexcept {
    if (!note.was_requested) note.external_id = external_id(thread);
}

void ToolContext::on_exit(const runtime::ObservedCall& call, Note& note) noexcept {
    const Feed& feed = feed_of(call.api);
    if (services_.callbacks[feed.callback].for_operation(call.operation) != nullptr) {
        call_back(call, leave, note);
    }
    const auto* const service = services_.buffers[feed.buffer].for_operation(call.operation);
    if (service == nullptr || !client_.callbacks.is_open()) return;
    if (call.api == records::Api::openmp) {
        service->buffer->add(openmp_record(call, note));
    } else {
        service->buffer->add(call_record<warpwave_buffer_tracing_api_record_t>(call, note));
    }
}

bool ToolContext::only_records(records::Api api) const {
    return services_.callbacks[feed_of(api).callback].get() == nullptr &&
           services_.request.get() == nullptr;
}

std::uint64_t ToolContext::external_id(ThreadId thread) noexcept {
    return external_ids_.current(number(thread));
}

void ToolContext::on_call(const records::ApiCall& call, std::uint64_t start_ns,
                          std::uint64_t external_id, bool has_just_ended) noexcept {
    if (!client_.callbacks.is_open()) return;
    const auto kind = feed_of(call.api).buffer;
    const std::uint64_t end_ns = std::max(start_ns, runtime::to_boottime_ns(call.end_ns));
    const auto make = [&] {
        return call_record<warpwave_buffer_tracing_api_record_t>(
            {.origin = {call.correlation, call.ancestor, call.thread},
             .api = call.api,
             .operation = call.operation,
             .start_ns = start_ns,
             .end_ns = end_ns},
            {external_id});
    };
    services_.buffers[kind].get()->buffer->add(kind, make, has_just_ended ? call.end_ns : 0);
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
    if (const records::MemoryCopy* copy = as_copy(work)) {
        call_back({copy_kind, number(copy->operation), leave, work.origin}, note,
                  copy_data(work.what));
        if (has_record) add_to_buffer(copy_record(work, note));
    } else if (has_record) {
        call_back({dispatch_kind, ROCPROFILER_KERNEL_DISPATCH_COMPLETE, instant, work.origin}, note,
                  dispatch_data(work.what));
        add_to_buffer(dispatch_record(work, note));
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

// Events that belong to no operation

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
    const auto report = [&](unsigned operation, const auto& payload) {
        Note note{.user_data = *user_data};
        call_back({feed_of(Topic::code_objects).callback,
                   operation,
                   phase,
                   {.thread = runtime::current_thread()}},
                  note, payload);
        *user_data++ = note.user_data;
    };
    report(ROCPROFILER_CODE_OBJECT_LOAD, object_data(object));
    for (const runtime::Symbol& symbol : object.symbols) {
        report(ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, symbol_data(object, symbol));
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
    if (knows_of_runtime_[operation].exchange(true)) return;
    const Feed& feed = feed_of(Topic::runtime_starts);
    const ThreadId thread = runtime::current_thread();
    Note note;
    using Data = rocprofiler_callback_tracing_runtime_initialization_data_t;
    call_back({feed.callback, operation, instant, {.thread = thread}}, note,
              Data{sizeof(Data), started.version});
    using Record = rocprofiler_buffer_tracing_runtime_initialization_record_t;
    add_to_buffer(Record{.size = sizeof(Record),
                         .kind = feed.buffer,
                         .operation = static_cast<decltype(Record::operation)>(operation),
                         .thread_id = number(thread),
                         .timestamp = boottime_ns(),
                         .version = started.version});
}

}  // namespace warpwave::sdk
