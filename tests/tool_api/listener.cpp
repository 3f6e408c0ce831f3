#include "tool_api/listener.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace {

// Every payload begins with its size.
std::vector<uint64_t> copy_of(const void* payload) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(payload) % alignof(uint64_t), 0U);
    const uint64_t size = *static_cast<const uint64_t*>(payload);
    std::vector<uint64_t> words((size + 7) / 8);
    std::memcpy(words.data(), payload, size);
    return words;
}

template <typename Record>
void describe(Event& event) {
    const auto& record = event.as<Record>();
    EXPECT_EQ(record.size, sizeof record);
    const char* name = "?";
    EXPECT_OK(rocprofiler_query_buffer_tracing_kind_operation_name(record.kind, record.operation,
                                                                   &name, nullptr));
    event.name = std::string(name) + " record";
    event.id = record.correlation_id.internal;
    event.external = record.correlation_id.external.value;
    event.thread = record.thread_id;
    if constexpr (requires { record.correlation_id.ancestor; }) {
        event.ancestor = record.correlation_id.ancestor;
    }
    if constexpr (requires { record.timestamp; }) {
        event.start_ns = event.end_ns = record.timestamp;
    } else {
        event.start_ns = record.start_timestamp;
        event.end_ns = record.end_timestamp;
    }
}

bool is_of_amd_calls(uint32_t record_kind) {
    return record_kind >= ROCPROFILER_BUFFER_TRACING_HSA_CORE_API &&
           record_kind <= ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API;
}

Event event_of(const rocprofiler_record_header_t& header) {
    Event event{.heard_on = this_thread(), .payload = copy_of(header.payload)};
    const auto kind = static_cast<uint32_t>(event.payload.at(1));
    EXPECT_EQ(header.hash,
              rocprofiler_record_header_compute_hash(ROCPROFILER_BUFFER_CATEGORY_TRACING, kind));
    event.kind = kind;
    if (kind == call_records || is_of_amd_calls(kind)) {
        describe<warpwave_buffer_tracing_api_record_t>(event);  // all are laid out alike
    } else if (kind == ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT ||
               kind == ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT) {
        describe<rocprofiler_buffer_tracing_hip_api_ext_record_t>(event);
        event.name += " with arguments";
    } else if (kind == ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY) {
        describe<rocprofiler_buffer_tracing_scratch_memory_record_t>(event);
    } else if (kind == kernel_records) {
        describe<KernelRecord>(event);
    } else if (kind == copy_records) {
        describe<CopyRecord>(event);
    } else if (kind == allocation_records) {
        describe<AllocationRecord>(event);
    } else if (kind == runtime_records) {
        describe<rocprofiler_buffer_tracing_runtime_initialization_record_t>(event);
    } else {
        EXPECT_EQ(kind, retirement_records);
        using Retirement = rocprofiler_buffer_tracing_correlation_id_retirement_record_t;
        event.name = retirement;
        event.id = event.as<Retirement>().internal_correlation_id;
        event.start_ns = event.end_ns = event.as<Retirement>().timestamp;
    }
    return event;
}

Event event_of(const rocprofiler_callback_tracing_record_t& record, uint64_t user_data) {
    const char* name = "?";
    EXPECT_OK(rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation,
                                                                     &name, nullptr));
    return {.name = name + Names{"", " enter", " exit"}.at(record.phase),
            .kind = record.kind,
            .id = record.correlation_id.internal,
            .external = record.correlation_id.external.value,
            .ancestor = record.correlation_id.ancestor,
            .thread = record.thread_id,
            .heard_on = this_thread(),
            .user_data = user_data,
            .payload = copy_of(record.payload)};
}

bool is_runtimes_own_code(const Event& event) {
    if (event.name == object_load || event.name == object_unload) {
        return event.as<ObjectData>().code_object_id - 1 < api.own_object_count;
    }
    return (event.name == symbol_load || event.name == symbol_unload) &&
           event.as<SymbolData>().code_object_id - 1 < api.own_object_count;
}

size_t count_in(const Events& events, const std::string& name) {
    const auto matches = [&](const Event& event) { return name.empty() || event.name == name; };
    return std::count_if(events.begin(), events.end(), matches);
}

}  // namespace

Values values(const Events& events, uint64_t Event::*field) {
    Values found;
    for (const Event& event : events) found.push_back(event.*field);
    return found;
}

Values sorted(Values values) {
    std::sort(values.begin(), values.end());
    return values;
}

Values from_one_to(size_t last) {
    Values numbers(last);
    std::iota(numbers.begin(), numbers.end(), 1);
    return numbers;
}

void Listener::on_callback(rocprofiler_callback_tracing_record_t record,
                           rocprofiler_user_data_t* user_data, void* data) {
    const auto& [listener, hook] = *static_cast<Subscription*>(data);
    EXPECT_EQ(record.context_id.handle, listener->context_.handle);
    Event event = event_of(record, user_data->value);
    if (is_runtimes_own_code(event) && !listener->hears_runtimes_own_code_) return;
    {
        const std::lock_guard lock(listener->mutex_);
        listener->events_.push_back(event);
        listener->has_grown_.notify_all();
    }
    event.callback = &record;
    event.kept = &user_data->value;
    if (hook) hook(event);
}

void Listener::on_records(rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer,
                          rocprofiler_record_header_t** headers, size_t count, void* data,
                          uint64_t drop_count) {
    Listener& listener = *static_cast<Listener*>(data);
    EXPECT_EQ(context.handle, listener.context_.handle);
    EXPECT_EQ(buffer.handle, listener.buffer_.handle);
    EXPECT_GT(count, 0U);
    EXPECT_FALSE(listener.is_delivering_.exchange(true)) << "two deliveries at once";
    {
        const std::lock_guard lock(listener.mutex_);
        for (size_t at = 0; at < count; ++at) listener.events_.push_back(event_of(*headers[at]));
        listener.batch_sizes_.push_back(count);
        listener.drop_count_ = drop_count;
        listener.has_grown_.notify_all();
    }
    try {
        if (listener.after_batch_) listener.after_batch_();
    } catch (...) {
        listener.is_delivering_ = false;
        throw;
    }
    listener.is_delivering_ = false;
}

Listener& Listener::callbacks(rocprofiler_callback_tracing_kind_t kind, Hook hook,
                              const Operations& operations) {
    subscriptions_.push_back({this, std::move(hook)});
    EXPECT_OK(rocprofiler_configure_callback_tracing_service(context(), kind, operations.data(),
                                                             operations.size(), on_callback,
                                                             &subscriptions_.back()));
    return *this;
}

Listener& Listener::buffer(BufferShape shape, Action after_batch) {
    after_batch_ = std::move(after_batch);
    EXPECT_OK(rocprofiler_create_buffer(context(), shape.size_bytes, shape.watermark_bytes,
                                        shape.policy, on_records, this, &buffer_));
    return *this;
}

Listener& Listener::records(rocprofiler_buffer_tracing_kind_t kind, const Operations& operations) {
    if (buffer_.handle == 0) buffer();
    EXPECT_OK(rocprofiler_configure_buffer_tracing_service(context(), kind, operations.data(),
                                                           operations.size(), buffer_));
    return *this;
}

Listener& Listener::with_runtimes_own_code() {
    hears_runtimes_own_code_ = true;
    return *this;
}

rocprofiler_context_id_t Listener::context() {
    if (context_.handle == 0) {
        EXPECT_OK(rocprofiler_create_context(&context_));
    }
    return context_;
}

void Listener::start() { EXPECT_OK(rocprofiler_start_context(context())); }

void Listener::stop() { EXPECT_OK(rocprofiler_stop_context(context())); }

void Listener::flush() { EXPECT_OK(rocprofiler_flush_buffer(buffer_)); }

void Listener::push(uint64_t external, rocprofiler_thread_id_t thread) {
    EXPECT_OK(rocprofiler_push_external_correlation_id(context(), thread, {.value = external}));
}

uint64_t Listener::pop(rocprofiler_thread_id_t thread) {
    rocprofiler_user_data_t popped{.value = UINT64_MAX};
    EXPECT_OK(rocprofiler_pop_external_correlation_id(context(), thread, &popped));
    return popped.value;
}

Events Listener::events(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    Events found;
    for (const Event& event : events_) {
        if (name.empty() || event.name == name) found.push_back(event);
    }
    return found;
}

Event Listener::only(const std::string& name) const {
    const Events found = events(name);
    EXPECT_EQ(found.size(), 1U) << name;
    return found.at(0);
}

Names Listener::names() const {
    Names found;
    for (const Event& event : events()) found.push_back(event.name);
    return found;
}

size_t Listener::count(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    return count_in(events_, name);
}

void Listener::wait_for(const std::string& name, size_t wanted) const {
    std::unique_lock lock(mutex_);
    has_grown_.wait(lock, [&] { return count_in(events_, name) >= wanted; });
}

Values Listener::batch_sizes() const {
    const std::lock_guard lock(mutex_);
    return batch_sizes_;
}

uint64_t Listener::drop_count() const {
    const std::lock_guard lock(mutex_);
    return drop_count_;
}
