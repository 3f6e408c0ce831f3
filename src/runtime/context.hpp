#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "records/definitions.hpp"
#include "records/events.hpp"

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
    // Comes before any event that refers to it.
    virtual void on_definition(const records::Definition& definition) noexcept = 0;

    // Each submission is announced, and later closed when no more records will come of it.
    virtual void on_submitted(records::EventKind kind, std::uint32_t count) noexcept = 0;
    virtual void on_closed(records::EventKind kind, std::uint32_t count) noexcept = 0;
    virtual void on_loss(const records::Loss& loss) noexcept = 0;
};

enum class Topic : std::uint8_t {
    opencl_calls,
    cuda_runtime_calls,
    cuda_driver_calls,
    cuda_inner_driver_calls,  // those made on behalf of another CUDA call
    kernels,
    copies,
    allocations,
};
constexpr std::size_t topic_count = 7;
constexpr std::size_t call_topic_count = 4;
constexpr std::size_t max_operations = 2048;

// The API whose calls are published under `topic`.
constexpr records::Api api_of(Topic topic) {
    if (topic == Topic::opencl_calls) return records::Api::opencl;
    if (topic == Topic::cuda_runtime_calls) return records::Api::cuda_runtime;
    return records::Api::cuda_driver;
}

// The subscribers to something at one moment. It is never changed or freed, so work keeps its
// subscribers by holding one pointer.
struct Audience {
    std::vector<Subscriber*> subscribers;
    bool is_recorder_alone = false;
};

extern std::array<std::array<std::atomic<const Audience*>, max_operations>, topic_count> audiences;

// Null if nobody listens. Only calls have operations.
inline const Audience* audience_of(Topic topic, std::uint16_t operation = 0) {
    return audiences[number(topic)][operation].load(std::memory_order_acquire);
}

// A subscriber's choice of topics, switched on and off as one. Stopping never waits: work that is
// already submitted is still delivered.
class Context {
  public:
    using Filter = std::function<bool(const records::Operation&)>;

    explicit Context(Subscriber& subscriber);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    // Call this before start(). The filter chooses among a topic's calls.
    void subscribe(
        Topic topic, Filter filter = [](const records::Operation&) { return true; });

    void start();
    void stop();

    Subscriber& subscriber() const { return subscriber_; }
    bool wants(Topic topic, const records::Operation& operation) const;

  private:
    void set_active(bool active);

    Subscriber& subscriber_;
    std::array<Filter, topic_count> filters_;
    bool active_ = false;
};

}  // namespace warpwave::runtime
