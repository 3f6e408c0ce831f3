#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <vector>

#include "tool_api/api.hpp"
#include "tool_api/tool.hpp"

inline const auto call_callbacks = api.callbacks;
constexpr auto kernel_callbacks = ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH;
constexpr auto copy_callbacks = ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY;
constexpr auto allocation_callbacks = ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION;
constexpr auto code_callbacks = ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT;
constexpr auto runtime_callbacks = ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION;

inline const auto call_records = api.records;
constexpr auto kernel_records = ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH;
constexpr auto copy_records = ROCPROFILER_BUFFER_TRACING_MEMORY_COPY;
constexpr auto allocation_records = ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION;
constexpr auto runtime_records = ROCPROFILER_BUFFER_TRACING_RUNTIME_INITIALIZATION;
constexpr auto retirement_records = ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT;

// An event is named after its operation, with " enter", " exit" or " record" where that applies.
constexpr const char* enqueue_enter = "KERNEL_DISPATCH_ENQUEUE enter";
constexpr const char* enqueue_exit = "KERNEL_DISPATCH_ENQUEUE exit";
constexpr const char* kernel_complete = "KERNEL_DISPATCH_COMPLETE";
constexpr const char* kernel_record = "KERNEL_DISPATCH_COMPLETE record";
constexpr const char* write_enter = "MEMORY_COPY_HOST_TO_DEVICE enter";
constexpr const char* write_exit = "MEMORY_COPY_HOST_TO_DEVICE exit";
constexpr const char* write_record = "MEMORY_COPY_HOST_TO_DEVICE record";
constexpr const char* object_load = "CODE_OBJECT_LOAD enter";
constexpr const char* object_unload = "CODE_OBJECT_LOAD exit";
constexpr const char* symbol_load = "CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER enter";
constexpr const char* symbol_unload = "CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER exit";
constexpr const char* retirement = "retirement";

using KernelData = rocprofiler_callback_tracing_kernel_dispatch_data_t;
using ObjectData = rocprofiler_callback_tracing_code_object_load_data_t;
using SymbolData = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;
using KernelRecord = rocprofiler_buffer_tracing_kernel_dispatch_record_t;
using CopyData = rocprofiler_callback_tracing_memory_copy_data_t;
using CopyRecord = rocprofiler_buffer_tracing_memory_copy_record_t;
using AllocationData = rocprofiler_callback_tracing_memory_allocation_data_t;
using AllocationRecord = rocprofiler_buffer_tracing_memory_allocation_record_t;

// A copy of one callback or one record.
struct Event {
    template <typename Payload>
    const Payload& as() const {
        EXPECT_GE(payload.size() * sizeof payload[0], sizeof(Payload)) << name;
        return *reinterpret_cast<const Payload*>(payload.data());
    }

    std::string name;
    uint64_t kind = 0;
    uint64_t id = 0;
    uint64_t external = 0;
    uint64_t ancestor = 0;
    uint64_t thread = 0;     // the one that the event names
    uint64_t heard_on = 0;   // the thread that delivered it
    uint64_t user_data = 0;  // as the callback found it
    uint64_t start_ns = 0;   // of a record
    uint64_t end_ns = 0;
    std::vector<uint64_t> payload;

    // Only during the hook of a callback.
    const rocprofiler_callback_tracing_record_t* callback = nullptr;
    uint64_t* kept = nullptr;  // the user data, to be set
};

using Events = std::vector<Event>;
using Names = std::vector<std::string>;
using Values = std::vector<uint64_t>;
using Operations = std::vector<rocprofiler_tracing_operation_t>;
using Hook = std::function<void(const Event&)>;

Values values(const Events& events, uint64_t Event::*field);
Values sorted(Values values);
Values from_one_to(size_t last);

// By default, large and delivered only by flushes.
struct BufferShape {
    size_t size_bytes = 8 << 20;
    size_t watermark_bytes = SIZE_MAX;
    rocprofiler_buffer_policy_t policy = ROCPROFILER_BUFFER_POLICY_LOSSLESS;
};

// A context, with at most one buffer, that logs all that it hears. Set it up in a Tool's initialize
// function. Hooks run after the logging.
class Listener {
  public:
    Listener& callbacks(rocprofiler_callback_tracing_kind_t kind, Hook hook = {},
                        const Operations& operations = {});
    Listener& buffer(BufferShape shape = {}, Action after_batch = {});
    Listener& records(rocprofiler_buffer_tracing_kind_t kind, const Operations& operations = {});

    // Otherwise it ignores the code objects that the runtime loads for itself, and their symbols.
    Listener& with_runtimes_own_code();

    rocprofiler_context_id_t context();
    rocprofiler_buffer_id_t buffer_id() const { return buffer_; }

    void start();
    void stop();
    void flush();
    void push(uint64_t external, rocprofiler_thread_id_t thread = this_thread());
    uint64_t pop(rocprofiler_thread_id_t thread = this_thread());

    // In the order heard. An empty name means all.
    Events events(const std::string& name = "") const;
    Event only(const std::string& name) const;
    Names names() const;
    size_t count(const std::string& name = "") const;
    void wait_for(const std::string& name, size_t wanted) const;

    Values batch_sizes() const;
    uint64_t drop_count() const;

  private:
    struct Subscription {
        Listener* listener;
        Hook hook;
    };

    static void on_callback(rocprofiler_callback_tracing_record_t record,
                            rocprofiler_user_data_t* user_data, void* data);
    static void on_records(rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer,
                           rocprofiler_record_header_t** headers, size_t count, void* data,
                           uint64_t drop_count);

    rocprofiler_context_id_t context_{};
    rocprofiler_buffer_id_t buffer_{};
    std::list<Subscription> subscriptions_;
    Action after_batch_;
    bool hears_runtimes_own_code_ = false;
    std::atomic<bool> is_delivering_{false};

    mutable std::mutex mutex_;
    mutable std::condition_variable has_grown_;
    Events events_;
    Values batch_sizes_;
    uint64_t drop_count_ = 0;
};
