// The C functions.
#include <roctracer/roctracer_ext.h>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "roctracer/boundary.hpp"
#include "roctracer/external_ids.hpp"
#include "roctracer/library.hpp"
#include "roctracer/switches.hpp"
#include "roctracer/work.hpp"

namespace warpwave::roctracer {
namespace {

template <typename Pointer>
Pointer not_null(Pointer pointer, const char* name) {
    if (pointer != nullptr) return pointer;
    throw Failure(ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT, std::string(name) + " is null");
}

void enable_offered(Operations operations, activity_rtapi_callback_t callback, void* argument) {
    check_has_callbacks(operations);
    check_back_end(operations.domain);
    enable_callback(operations, not_null(callback, "callback"), argument);
}

void enable_offered(Operations operations, roctracer_pool_t* pool) {
    check_has_activity(operations);
    check_back_end(operations.domain);
    enable_activity(operations, pool);
}

}  // namespace

extern "C" {

uint32_t roctracer_version_major() { return ROCTRACER_VERSION_MAJOR; }

uint32_t roctracer_version_minor() { return ROCTRACER_VERSION_MINOR; }

const char* roctracer_error_string() { return last_error(); }

const char* roctracer_op_string(uint32_t domain, uint32_t op, uint32_t kind) {
    const char* name = nullptr;
    entry([&] { name = operation_name(domain, op, kind); });
    return name;
}

Status roctracer_op_code(uint32_t domain, const char* str, uint32_t* op, uint32_t* kind) {
    return entry([&] {
        const NamedOperation found = find_operation(domain, not_null(str, "str"));
        *not_null(op, "op") = found.op;
        if (kind != nullptr) *kind = number(found.kind);
    });
}

Status roctracer_set_properties(roctracer_domain_t domain, void* properties) {
    return entry([&] {
        if (whole_domain(domain).domain != ACTIVITY_DOMAIN_EXT_API) return;
        set_start_and_stop_callbacks(
            *static_cast<const roctracer_ext_properties_t*>(not_null(properties, "properties")));
    });
}

Status roctracer_enable_op_callback(activity_domain_t domain, uint32_t op,
                                    activity_rtapi_callback_t callback, void* arg) {
    return entry([&] { enable_offered(one_operation(domain, op), callback, arg); });
}

Status roctracer_enable_domain_callback(activity_domain_t domain,
                                        activity_rtapi_callback_t callback, void* arg) {
    return entry([&] { enable_offered(whole_domain(domain), callback, arg); });
}

Status roctracer_disable_op_callback(activity_domain_t domain, uint32_t op) {
    return entry([&] { disable_callback(one_operation(domain, op)); });
}

Status roctracer_disable_domain_callback(activity_domain_t domain) {
    return entry([&] { disable_callback(whole_domain(domain)); });
}

Status roctracer_open_pool_expl(const roctracer_properties_t* properties, roctracer_pool_t** pool) {
    return entry([&] {
        Pool& opened = open_pool(*not_null(properties, "properties"), pool == nullptr);
        if (pool != nullptr) *pool = &opened;
        arrange_flush_at_exit();
    });
}

Status roctracer_open_pool(const roctracer_properties_t* properties) {
    return roctracer_open_pool_expl(properties, nullptr);
}

Status roctracer_close_pool_expl(roctracer_pool_t* pool) {
    return entry([&] {
        Pool& closing = withdraw_pool(pool);
        collect_work();
        closing.close();
    });
}

Status roctracer_close_pool() { return roctracer_close_pool_expl(nullptr); }

roctracer_pool_t* roctracer_default_pool_expl(roctracer_pool_t* pool) {
    Pool* before = nullptr;
    entry([&] { before = exchange_default_pool(pool); });
    return before;
}

roctracer_pool_t* roctracer_default_pool() { return roctracer_default_pool_expl(nullptr); }

Status roctracer_enable_op_activity_expl(activity_domain_t domain, uint32_t op,
                                         roctracer_pool_t* pool) {
    return entry([&] { enable_offered(one_operation(domain, op), pool); });
}

Status roctracer_enable_op_activity(activity_domain_t domain, uint32_t op) {
    return roctracer_enable_op_activity_expl(domain, op, nullptr);
}

Status roctracer_enable_domain_activity_expl(activity_domain_t domain, roctracer_pool_t* pool) {
    return entry([&] { enable_offered(whole_domain(domain), pool); });
}

Status roctracer_enable_domain_activity(activity_domain_t domain) {
    return roctracer_enable_domain_activity_expl(domain, nullptr);
}

Status roctracer_disable_op_activity(activity_domain_t domain, uint32_t op) {
    return entry([&] { disable_activity(one_operation(domain, op)); });
}

Status roctracer_disable_domain_activity(activity_domain_t domain) {
    return entry([&] { disable_activity(whole_domain(domain)); });
}

Status roctracer_flush_activity_expl(roctracer_pool_t* pool) {
    return entry([&] {
        Pool& flushing = find_pool(pool);
        collect_work();
        flushing.flush();
    });
}

Status roctracer_flush_activity() { return roctracer_flush_activity_expl(nullptr); }

Status roctracer_next_record(const activity_record_t* record, const activity_record_t** next) {
    return entry([&] { *not_null(next, "next") = not_null(record, "record") + 1; });
}

Status roctracer_get_timestamp(roctracer_timestamp_t* timestamp) {
    return entry([&] { *not_null(timestamp, "timestamp") = boottime_ns(); });
}

void roctracer_start() {
    entry([] { set_started(true); });
}

void roctracer_stop() {
    entry([] { set_started(false); });
}

Status roctracer_activity_push_external_correlation_id(activity_correlation_id_t id) {
    return entry([&] { push_external_id(id); });
}

Status roctracer_activity_pop_external_correlation_id(activity_correlation_id_t* last_id) {
    return entry([&] {
        const std::optional<std::uint64_t> id = pop_external_id();
        if (last_id != nullptr) *last_id = id.value_or(0);
        if (id) return;
        throw Failure(ROCTRACER_STATUS_ERROR_MISMATCHED_EXTERNAL_CORRELATION_ID,
                      "this thread has no external correlation id to pop");
    });
}

}  // extern "C"

}  // namespace warpwave::roctracer
