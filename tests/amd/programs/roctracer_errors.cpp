// What a tool is told when it asks for the impossible.

#include <cerrno>
#include <cstring>
#include <thread>

#include "roctracer_support.hpp"

namespace {

#define REQUIRE_FAILURE(call, status, text)              \
    REQUIRE((call) == ROCTRACER_STATUS_ERROR_##status && \
            std::strstr(roctracer_error_string(), text) != nullptr)

void ignore(uint32_t /*domain*/, uint32_t /*op*/, const void* /*data*/, void* /*argument*/) {}

void bad_domains_and_operations() {
    const auto unknown = ACTIVITY_DOMAIN_NUMBER;
    uint32_t op = 0;
    REQUIRE_FAILURE(roctracer_enable_domain_callback(unknown, ignore, nullptr), INVALID_DOMAIN_ID,
                    "no domain 8");
    REQUIRE_FAILURE(roctracer_disable_domain_callback(unknown), INVALID_DOMAIN_ID, "domain");
    REQUIRE_FAILURE(roctracer_enable_domain_activity(unknown), INVALID_DOMAIN_ID, "domain");
    REQUIRE_FAILURE(roctracer_disable_op_activity(unknown, 0), INVALID_DOMAIN_ID, "domain");
    REQUIRE_FAILURE(roctracer_set_properties(unknown, nullptr), INVALID_DOMAIN_ID, "domain");
    REQUIRE_FAILURE(roctracer_op_code(unknown, "hipFree", &op, nullptr), INVALID_DOMAIN_ID, "8");
    REQUIRE(roctracer_op_string(unknown, 0, 0) == nullptr);

    REQUIRE_FAILURE(roctracer_enable_op_callback(hip_api, 9999, ignore, nullptr), INVALID_ARGUMENT,
                    "HIP_API has no operation 9999");
    REQUIRE_FAILURE(roctracer_disable_op_callback(hip_api, ~0U), INVALID_ARGUMENT, "operation");
    REQUIRE_FAILURE(roctracer_enable_op_activity(hip_ops, 3), INVALID_ARGUMENT, "operation 3");
    REQUIRE_FAILURE(roctracer_op_code(hip_api, "hipFly", &op, nullptr), INVALID_ARGUMENT, "hipFly");
    REQUIRE(roctracer_op_string(hip_api, HIP_API_ID_NONE, 0) == nullptr);

    for (const auto domain : {ACTIVITY_DOMAIN_KFD_API, ACTIVITY_DOMAIN_HSA_EVT, hip_ops}) {
        REQUIRE_FAILURE(roctracer_enable_domain_callback(domain, ignore, nullptr), NOT_IMPLEMENTED,
                        "no callbacks");
        CHECK(roctracer_disable_domain_callback(domain));
    }
    for (const auto domain : {ACTIVITY_DOMAIN_KFD_API, ACTIVITY_DOMAIN_ROCTX}) {
        REQUIRE_FAILURE(roctracer_enable_domain_activity(domain), NOT_IMPLEMENTED, "no records");
        CHECK(roctracer_disable_domain_activity(domain));
    }
    REQUIRE_FAILURE(roctracer_enable_op_activity(hip_ops, HIP_OP_ID_BARRIER), NOT_IMPLEMENTED,
                    "BARRIER");
}

void null_arguments() {
    uint32_t op = 0;
    const roctracer_record_t record{};
    const roctracer_record_t* next = nullptr;
    REQUIRE_FAILURE(roctracer_enable_domain_callback(hip_api, nullptr, nullptr), INVALID_ARGUMENT,
                    "callback is null");
    REQUIRE_FAILURE(roctracer_open_pool(nullptr), INVALID_ARGUMENT, "properties");
    REQUIRE_FAILURE(roctracer_set_properties(ACTIVITY_DOMAIN_EXT_API, nullptr), INVALID_ARGUMENT,
                    "properties");
    REQUIRE_FAILURE(roctracer_op_code(hip_api, nullptr, &op, nullptr), INVALID_ARGUMENT, "str");
    REQUIRE_FAILURE(roctracer_op_code(hip_api, "hipFree", nullptr, &op), INVALID_ARGUMENT, "op");
    REQUIRE_FAILURE(roctracer_next_record(nullptr, &next), INVALID_ARGUMENT, "record");
    REQUIRE_FAILURE(roctracer_next_record(&record, nullptr), INVALID_ARGUMENT, "next");
    REQUIRE_FAILURE(roctracer_get_timestamp(nullptr), INVALID_ARGUMENT, "timestamp");
    CHECK(roctracer_set_properties(hip_api, nullptr));
}

void bad_pools() {
    REQUIRE_FAILURE(roctracer_enable_domain_activity(hip_api), DEFAULT_POOL_UNDEFINED, "default");
    REQUIRE_FAILURE(roctracer_flush_activity(), DEFAULT_POOL_UNDEFINED, "default");
    REQUIRE_FAILURE(roctracer_close_pool(), DEFAULT_POOL_UNDEFINED, "default");
    roctracer_properties_t properties{};
    properties.buffer_size = ~size_t{0};
    REQUIRE_FAILURE(roctracer_open_pool(&properties), MEMORY_ALLOCATION, "buffer");
    properties.buffer_size = 0;
    CHECK(roctracer_open_pool(&properties));
    REQUIRE_FAILURE(roctracer_open_pool(&properties), DEFAULT_POOL_ALREADY_DEFINED, "already");

    roctracer_pool_t* const closed = roctracer_default_pool();
    CHECK(roctracer_close_pool());
    REQUIRE_FAILURE(roctracer_close_pool_expl(closed), INVALID_ARGUMENT, "not open");
    REQUIRE_FAILURE(roctracer_flush_activity_expl(&properties), INVALID_ARGUMENT, "not open");
    REQUIRE_FAILURE(roctracer_enable_domain_activity_expl(hip_api, closed), INVALID_ARGUMENT,
                    "not open");
    REQUIRE(roctracer_default_pool_expl(closed) == nullptr && roctracer_default_pool() == nullptr);
}

void errors(const Numbers& /*unused*/) {
    REQUIRE(*roctracer_error_string() == '\0');
    errno = EDOM;
    bad_domains_and_operations();
    null_arguments();
    bad_pools();
    REQUIRE(errno == EDOM);
    std::thread([] {
        REQUIRE(*roctracer_error_string() == '\0');
        REQUIRE_FAILURE(roctracer_activity_pop_external_correlation_id(nullptr),
                        MISMATCHED_EXTERNAL_CORRELATION_ID, "no external");
    }).join();
    REQUIRE(roctracer_error_string() == std::string("the pool is not open"));
    REQUIRE(roctracer_version_major() == 4 && roctracer_version_minor() == 1);
}

}  // namespace

Scenarios error_scenarios() { return {{"errors", errors}}; }
