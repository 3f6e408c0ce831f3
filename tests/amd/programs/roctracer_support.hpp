#pragma once

#include <roctracer/roctracer_ext.h>
#include <roctracer/roctracer_hip.h>

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "programs/scenario.hpp"

using Records = std::vector<roctracer_record_t>;

constexpr activity_domain_t hip_api = ACTIVITY_DOMAIN_HIP_API;
constexpr activity_domain_t hip_ops = ACTIVITY_DOMAIN_HIP_OPS;

// An open pool that keeps what it is given. It must be closed before it is destroyed.
class TestPool {
  public:
    explicit TestPool(size_t record_count = 256) {
        roctracer_properties_t properties{};
        properties.buffer_size = record_count * sizeof(roctracer_record_t);
        properties.buffer_callback_fun = receive;
        properties.buffer_callback_arg = this;
        CHECK(roctracer_open_pool_expl(&properties, &handle));
    }

    void enable(activity_domain_t domain) const {
        CHECK(roctracer_enable_domain_activity_expl(domain, handle));
    }

    void close() const { CHECK(roctracer_close_pool_expl(handle)); }

    // The records since the last time.
    Records received() {
        const std::lock_guard<std::mutex> lock(mutex_);
        return std::exchange(records_, {});
    }

    Records flushed() {
        CHECK(roctracer_flush_activity_expl(handle));
        return received();
    }

    roctracer_pool_t* handle = nullptr;
    std::function<void(const Records&)> on_batch = [](const Records&) {};

  private:
    static void receive(const char* begin, const char* end, void* self) {
        const Records batch(reinterpret_cast<const roctracer_record_t*>(begin),
                            reinterpret_cast<const roctracer_record_t*>(end));
        auto& pool = *static_cast<TestPool*>(self);
        {
            const std::lock_guard<std::mutex> lock(pool.mutex_);
            pool.records_.insert(pool.records_.end(), batch.begin(), batch.end());
        }
        pool.on_batch(batch);
    }

    std::mutex mutex_;
    Records records_;
};

// Makes `callback(op, data)` that of a domain, for as long as this exists.
template <typename Data>
class Callbacks {
  public:
    Callbacks(activity_domain_t domain, std::function<void(uint32_t, const Data&)> callback)
        : domain_(domain), callback_(std::move(callback)) {
        enable();
    }
    Callbacks(const Callbacks&) = delete;
    Callbacks& operator=(const Callbacks&) = delete;
    ~Callbacks() { CHECK(roctracer_disable_domain_callback(domain_)); }

    void enable() { CHECK(roctracer_enable_domain_callback(domain_, run, this)); }
    void enable(uint32_t op) { CHECK(roctracer_enable_op_callback(domain_, op, run, this)); }

  private:
    static void run(uint32_t domain, uint32_t op, const void* data, void* self) {
        const auto& callbacks = *static_cast<Callbacks*>(self);
        REQUIRE(domain == callbacks.domain_);
        callbacks.callback_(op, *static_cast<const Data*>(data));
    }

    activity_domain_t domain_;
    std::function<void(uint32_t, const Data&)> callback_;
};

using HipCallbacks = Callbacks<hip_api_data_t>;

inline bool is_enter(const hip_api_data_t& data) { return data.phase == ACTIVITY_API_PHASE_ENTER; }

inline uint64_t now_ns() {
    roctracer_timestamp_t now = 0;
    CHECK(roctracer_get_timestamp(&now));
    return now;
}

// Calls hipGetDevice, which is quick and has no device work.
inline void make_calls(size_t count) {
    for (int device = 0; count > 0; --count) CHECK(hipGetDevice(&device));
}

Scenarios call_scenarios();
Scenarios error_scenarios();
Scenarios pool_scenarios();
