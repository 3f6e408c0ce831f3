#pragma once

#include <vector>

#include "runtime/context.hpp"
#include "sdk/external_ids.hpp"
#include "sdk/payloads.hpp"
#include "sdk/services.hpp"
#include "sdk/tool_counting.hpp"

namespace warpwave::sdk {

// A tool's context. It observes the runtime, and turns what it sees into callbacks and records
// (call_tracing.cpp and tracing.cpp).
class ToolContext final : public runtime::Observer {
  public:
    ToolContext(std::uint64_t handle, Client& client) : id_{handle}, client_(client) {}

    rocprofiler_context_id_t id() const { return id_; }
    Client& client() const { return client_; }
    ExternalIds& external_ids() { return external_ids_; }

    // Call subscribe() after adding a service.
    Services& services() { return services_; }
    ToolCounting& counting() { return counting_; }
    void subscribe();

    Status start();
    bool stop();  // false if it was not active; it waits for no result
    bool is_active() const { return context_.is_active(); }
    bool hears_code_objects() const;

    using Note = runtime::Note;
    void on_enter(const runtime::ObservedCall& call, Note& note) noexcept override;
    void on_entered(ThreadId thread, Note& note) noexcept override;
    void on_exit(const runtime::ObservedCall& call, Note& note) noexcept override;
    bool only_records(records::Api api) const override;
    std::uint64_t external_id(ThreadId thread) noexcept override;
    void on_call(const records::ApiCall& call, std::uint64_t start_ns, std::uint64_t external_id,
                 bool has_just_ended) noexcept override;
    void on_submit(const runtime::ObservedWork& work, Note& note) noexcept override;
    void on_enter(const runtime::ObservedWork& work, Note& note) noexcept override;
    void on_enqueued(const runtime::ObservedWork& work, Note& note) noexcept override;
    void on_complete(const runtime::ObservedWork& work, const Note& note) noexcept override;
    void on_enter(const runtime::ObservedAllocation& allocation, Note& note) noexcept override;
    void on_exit(const runtime::ObservedAllocation& allocation, Note& note) noexcept override;
    void on_enter(const runtime::ObservedScratch& scratch, Note& note) noexcept override;
    void on_exit(const runtime::ObservedScratch& scratch, Note& note) noexcept override;
    void on_stream(const runtime::ObservedStream& stream, Note& note) noexcept override;
    void on_retire(CorrelationId id, bool was_borne_by_work) noexcept override;
    void on_load(const runtime::CodeObject& object, std::uint64_t* user_data) noexcept override;
    void on_unload(const runtime::CodeObject& object, std::uint64_t* user_data) noexcept override;
    void on_runtime(const runtime::StartedRuntime& started) noexcept override;

    // One callback, less its payload.
    struct Event {
        rocprofiler_callback_tracing_kind_t kind;
        unsigned operation;
        rocprofiler_callback_phase_t phase;
        runtime::Origin origin;
    };

    // Does nothing unless a service asks for it. False if the tool has been finalized.
    template <typename Payload>
    bool call_back(const Event& event, Note& note, Payload payload);

  private:
    static constexpr auto enter = ROCPROFILER_CALLBACK_PHASE_ENTER;
    static constexpr auto leave = ROCPROFILER_CALLBACK_PHASE_EXIT;
    static constexpr auto instant = ROCPROFILER_CALLBACK_PHASE_NONE;

    // Nor do these.
    void request_external_id(const Feed& feed, unsigned operation, const runtime::Origin& origin,
                             Note& note);
    template <typename Record>
    void add_to_buffer(const Record& record);
    template <typename Record>
    void add_even_if_leaving(const Record& record);

    void call_back(const runtime::ObservedCall& call, rocprofiler_callback_phase_t phase,
                   Note& note);
    void call_back(const runtime::CodeObject& object, rocprofiler_callback_phase_t phase,
                   std::uint64_t* user_data);
    void add_with_arguments(const runtime::ObservedCall& call, const Note& note);
    void report_completion(const runtime::ObservedWork& work, Note note);

    const rocprofiler_context_id_t id_;
    Client& client_;
    Services services_;
    ToolCounting counting_{*this};
    ExternalIds external_ids_;
    std::array<std::atomic<std::uint64_t>, 256> known_instances_{};  // by runtime
    runtime::Context context_{*this};
};

template <typename Payload>
bool ToolContext::call_back(const Event& event, Note& note, Payload payload) {
    const auto* const service = services_.callbacks[event.kind].for_operation(event.operation);
    if (service == nullptr) return client_.callbacks.is_open();
    rocprofiler_user_data_t user_data{note.user_data};
    const bool was_heard = client_.callbacks.pass([&] {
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
    return was_heard;
}

template <typename Record>
void ToolContext::add_to_buffer(const Record& record) {
    if (client_.callbacks.is_open()) add_even_if_leaving(record);
}

template <typename Record>
void ToolContext::add_even_if_leaving(const Record& record) {
    const auto* const service = services_.buffers[record.kind].for_operation(record.operation);
    if (service != nullptr) service->buffer->add(record);
}

inline constinit HandleList<ToolContext> contexts;

std::vector<ToolContext*> contexts_of(const Client& client);

}  // namespace warpwave::sdk
