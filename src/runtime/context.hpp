#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "records/definitions.hpp"
#include "records/events.hpp"
#include "runtime/observer.hpp"

namespace warpwave::runtime {

// Receives records, on whichever thread produced them. It must outlive all work submitted while
// its context was active, which in practice means that it is never destroyed.
class Subscriber {
  public:
    virtual ~Subscriber() = default;

    virtual bool is_recorder() const { return false; }

    virtual void on_call(const records::ApiCall& call) noexcept = 0;
    virtual void on_dispatch(const records::KernelDispatch& dispatch) noexcept = 0;
    virtual void on_copy(const records::MemoryCopy& copy) noexcept = 0;
    virtual void on_allocation(const records::MemoryAllocation& allocation) noexcept = 0;
    virtual void on_scratch(const records::ScratchMemory& scratch) noexcept = 0;
    virtual void on_marker(const records::Marker& marker) noexcept = 0;
    // Comes before any event that refers to it.
    virtual void on_definition(const records::Definition& definition) noexcept = 0;

    // A kernel, copy, range or mark is submitted, and is closed after its record or its loss. Work
    // that turns out to have neither is withdrawn.
    virtual void on_submitted(records::EventKind kind, std::uint32_t count) noexcept = 0;
    virtual void on_closed(records::EventKind kind, std::uint32_t count) noexcept = 0;
    virtual void on_withdrawn(records::EventKind kind, std::uint32_t count) noexcept = 0;
    virtual void on_loss(const records::Loss& loss) noexcept = 0;
};

// The first are the calls of each family.
enum class Topic : std::uint8_t {
    opencl_calls = index_of(records::Api::opencl),
    cuda_runtime_calls = index_of(records::Api::cuda_runtime),
    cuda_driver_calls = index_of(records::Api::cuda_driver),
    marker_core_calls = index_of(records::Api::marker_core),
    marker_control_calls = index_of(records::Api::marker_control),
    marker_name_calls = index_of(records::Api::marker_name),
    marker_ranges = index_of(records::Api::marker_range),
    openmp_events = index_of(records::Api::openmp),
    cuda_inner_driver_calls = records::family_count,  // those made on behalf of another CUDA call
    kernels,
    copies,
    allocations,
    scratch_memory,
    // Only for observers:
    streams,
    code_objects,
    runtime_starts,
    retirements,
};
constexpr std::size_t topic_count = number(Topic::retirements) + 1;
constexpr std::size_t call_topic_count = number(Topic::kernels);
constexpr std::size_t max_operations = 2048;

constexpr Topic topic_of(records::Api api) { return static_cast<Topic>(index_of(api)); }

// The API whose calls are published under `topic`.
constexpr records::Api api_of(Topic topic) {
    return topic == Topic::cuda_inner_driver_calls ? records::Api::cuda_driver
                                                   : records::families[number(topic)].api;
}

// The listeners to something at one moment. It is never changed or freed, so work keeps its
// listeners by holding one pointer.
struct Audience {
    std::vector<Subscriber*> subscribers;
    std::vector<Observer*> observers;
    Observer* lone_record_keeper = nullptr;  // the only observer, if it only records
    bool has_observers = false;
    bool has_recorder = false;
    bool is_recorder_alone = false;
};

extern std::array<std::array<std::atomic<const Audience*>, max_operations>, topic_count> audiences;

// Null if nobody listens. Only calls have operations.
inline const Audience* audience_of(Topic topic, std::uint16_t operation = 0) {
    return audiences[number(topic)][operation].load(std::memory_order_acquire);
}

// Whether any context subscribes, active or not.
bool may_be_wanted(Topic topic, const records::Operation& operation = {});

// Whether any context is a tool's, active or not.
bool any_observer_exists();

// A listener's choice of topics, switched on and off as one. Stopping never waits: work that is
// already submitted is still delivered.
class Context {
  public:
    using Filter = std::function<bool(const records::Operation&)>;

    explicit Context(Subscriber& subscriber);
    explicit Context(Observer& observer);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    // The filter chooses among a topic's calls. It replaces any earlier one; an empty one ends
    // the subscription.
    void subscribe(
        Topic topic, Filter filter = [](const records::Operation&) { return true; });

    // Each is false if it changed nothing.
    bool start() { return set_active(true); }
    bool stop() { return set_active(false); }

    bool is_active() const { return active_; }
    bool subscribes_to(Topic topic, const records::Operation& operation) const;

    // One of them is null.
    Subscriber* subscriber() const { return subscriber_; }
    Observer* observer() const { return observer_; }

  private:
    bool set_active(bool active);

    Subscriber* subscriber_ = nullptr;
    Observer* observer_ = nullptr;
    std::array<Filter, topic_count> filters_;
    std::atomic<bool> active_{false};
};

}  // namespace warpwave::runtime
