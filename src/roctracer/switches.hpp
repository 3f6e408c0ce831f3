#pragma once

#include <roctracer/roctracer_ext.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "roctracer/operations.hpp"
#include "roctracer/pool.hpp"

// What the tool has asked for: callbacks and activity by operation, its pools, and the pause.
namespace warpwave::roctracer {

// What is to be done for an operation. It is never changed or freed, so a call keeps the setting
// under which it began by holding one pointer.
struct Setting {
    activity_rtapi_callback_t callback = nullptr;
    void* argument = nullptr;
    Pool* pool = nullptr;
};

// Null while nothing is to be done.
const Setting* setting_of(activity_domain_t domain, std::uint32_t op);

// Reads a setting in order to run the first callback of a call. While it exists, disabling that
// callback waits, so that none begins afterwards.
class Entering {
  public:
    Entering(activity_domain_t domain, std::uint32_t op);
    Entering(const Entering&) = delete;
    Entering& operator=(const Entering&) = delete;
    ~Entering();

    const Setting* setting() const { return setting_; }

  private:
    const Setting* setting_;
};

// `follow` is called, under the lock of the switches, whenever settings of a domain have changed.
void prepare_switches(void (*follow)(activity_domain_t domain));

// Here a null handle stands for the default pool. Each throws a Failure if that is not open.
void enable_activity(Operations operations, roctracer_pool_t* handle);
Pool& find_pool(roctracer_pool_t* handle);
// Disables its activity and forgets it, for the caller to close.
Pool& withdraw_pool(roctracer_pool_t* handle);

void disable_activity(Operations operations);
void enable_callback(Operations operations, activity_rtapi_callback_t callback, void* argument);
void disable_callback(Operations operations);

Pool& open_pool(const roctracer_properties_t& properties, bool is_default);
std::vector<Pool*> open_pools();
// Returns the default pool. Any other handle than null must be that of an open pool.
Pool* exchange_default_pool(roctracer_pool_t* handle);

void set_start_and_stop_callbacks(const roctracer_ext_properties_t& callbacks);
void set_started(bool is_started);

}  // namespace warpwave::roctracer
