#pragma once

#include <rocprofiler-sdk/callback_tracing.h>

#include <atomic>
#include <bitset>

#include "sdk/buffer.hpp"
#include "sdk/topics.hpp"

namespace warpwave::sdk {

using Operations = std::bitset<runtime::max_operations>;

struct CallbackService {
    Operations operations;
    rocprofiler_callback_tracing_cb_t function;
    void* data;
};

struct BufferService {
    Operations operations;
    Buffer* buffer;
};

struct RequestService {
    std::bitset<kind_limit> kinds;
    rocprofiler_external_correlation_id_request_cb_t function;
    void* data;
};

// A service that is set once, while other threads may be reading.
template <typename Service>
class Slot {
  public:
    const Service* get() const { return service_.load(std::memory_order_acquire); }

    // Null unless the service covers the operation.
    const Service* for_operation(unsigned operation) const {
        const Service* const service = get();
        return service != nullptr && service->operations[operation] ? service : nullptr;
    }

    // False if it was set before.
    bool set(const Service& service) {
        const Service* none = nullptr;
        const auto* copy = new Service(service);
        if (service_.compare_exchange_strong(none, copy)) return true;
        delete copy;
        return false;
    }

  private:
    std::atomic<const Service*> service_{nullptr};
};

// What a tool has configured on one context.
struct Services {
    std::array<Slot<CallbackService>, kind_limit> callbacks;
    std::array<Slot<BufferService>, kind_limit> buffers;
    Slot<RequestService> request;
};

}  // namespace warpwave::sdk
