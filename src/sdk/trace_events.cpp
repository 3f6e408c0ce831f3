// warpwave_thread_trace_read(): all that a thread trace holds.
#include <warpwave/thread_trace.h>

#include <algorithm>

#include "records/thread_trace.hpp"
#include "sdk/entry.hpp"

namespace warpwave::sdk {
namespace {

namespace trace = records::thread_trace;

using Event = warpwave_thread_trace_event_t;

static_assert(number(trace::Space::local) == WARPWAVE_ADDRESS_SPACE_LOCAL &&
              number(trace::Class::call) == WARPWAVE_INSTRUCTION_CLASS_CALL &&
              number(trace::Operation::atomic) ==
                  WARPWAVE_THREAD_TRACE_ATOMIC - WARPWAVE_THREAD_TRACE_LOAD);

constexpr Event blank{.size = sizeof(Event),
                      .kernel_name = "",
                      .instruction = {.text = "", .function = "", .file = ""}};

struct Ended {};

class EventCaller final : public trace::Visitor {
  public:
    EventCaller(warpwave_thread_trace_callback_t callback, void* user_data)
        : callback_(callback), user_data_(user_data) {}

    void on_launch(const trace::Launch& launch) override {
        event_.dispatch_id = number(launch.dispatch);
        event_.code_object_id = number(launch.object);
        event_.kernel_name = launch.kernel.data();
    }

    void on_work_item(const trace::WorkItem& item) override {
        event_.is_by_group = 0;
        std::ranges::copy(item.group_id, event_.group_id);
        std::ranges::copy(item.global_id, event_.global_id);
        std::ranges::copy(item.local_id, event_.local_id);
    }

    void on_instruction(const trace::Instruction& instruction) override {
        event_.instruction = {instruction.offset,
                              instruction.text.data(),
                              instruction.function.data(),
                              instruction.file.data(),
                              instruction.line,
                              static_cast<warpwave_instruction_class_t>(instruction.kind)};
        call(WARPWAVE_THREAD_TRACE_INSTRUCTION);
    }

    void on_access(const trace::Access& access) override {
        event_.access = {access.address, access.size_bytes,
                         static_cast<warpwave_address_space_t>(access.space)};
        call(static_cast<Kind>(WARPWAVE_THREAD_TRACE_LOAD + number(access.operation)));
        event_.access = {};
    }

    void on_group_access(const trace::Access& access) override {
        event_.is_by_group = 1;
        std::ranges::fill(event_.global_id, 0);
        std::ranges::fill(event_.local_id, 0);
        event_.instruction = blank.instruction;
        on_access(access);
    }

    void on_barrier() override { call(WARPWAVE_THREAD_TRACE_BARRIER); }
    void on_finish() override {}
    void on_launch_end() override { event_ = blank; }
    void on_loss() override { call(WARPWAVE_THREAD_TRACE_DATA_LOST); }

  private:
    using Kind = warpwave_thread_trace_event_kind_t;

    void call(Kind kind) {
        event_.kind = kind;
        if (callback_(&event_, user_data_) != 0) throw Ended();
    }

    warpwave_thread_trace_callback_t callback_;
    void* user_data_;
    Event event_ = blank;
};

}  // namespace

extern "C" Status warpwave_thread_trace_read(const void* data, uint64_t size,
                                             warpwave_thread_trace_callback_t callback,
                                             void* userdata) {
    return entry([&] {
        if (callback == nullptr || (data == nullptr && size > 0)) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        try {
            EventCaller caller(callback, userdata);
            return trace::read({static_cast<const char*>(data), size}, caller)
                       ? ROCPROFILER_STATUS_SUCCESS
                       : ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED;
        } catch (const Ended&) {
            return ROCPROFILER_STATUS_SUCCESS;
        }
    });
}

}  // namespace warpwave::sdk
