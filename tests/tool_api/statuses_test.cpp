// The status of each mistake. Where a call has several, the one that is checked first must win.
#include "tool_api/workload.hpp"

namespace {

constexpr rocprofiler_context_id_t no_context{0};
constexpr rocprofiler_context_id_t wild_context{0x7fff'1234'5678};
constexpr rocprofiler_buffer_id_t no_buffer{0};
constexpr rocprofiler_buffer_id_t wild_buffer{0x7fff'1234'5678};

void ignore_callback(rocprofiler_callback_tracing_record_t /*record*/,
                     rocprofiler_user_data_t* /*user_data*/, void* /*data*/) {}

void ignore_records(rocprofiler_context_id_t /*context*/, rocprofiler_buffer_id_t /*buffer*/,
                    rocprofiler_record_header_t** /*headers*/, size_t /*count*/, void* /*data*/,
                    uint64_t /*drop_count*/) {}

rocprofiler_status_t create_buffer(rocprofiler_context_id_t context,
                                   rocprofiler_buffer_id_t* buffer,
                                   rocprofiler_buffer_tracing_cb_t callback = ignore_records) {
    return rocprofiler_create_buffer(context, 4096, 4096, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                     callback, nullptr, buffer);
}

rocprofiler_status_t add_callbacks(rocprofiler_context_id_t context, unsigned kind,
                                   const Operations& operations = {}) {
    return rocprofiler_configure_callback_tracing_service(
        context, static_cast<rocprofiler_callback_tracing_kind_t>(kind), operations.data(),
        operations.size(), ignore_callback, nullptr);
}

rocprofiler_status_t add_records(rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer,
                                 unsigned kind, const Operations& operations = {}) {
    return rocprofiler_configure_buffer_tracing_service(
        context, static_cast<rocprofiler_buffer_tracing_kind_t>(kind), operations.data(),
        operations.size(), buffer);
}

TEST(Statuses, OfCreatingAContext) {
    rocprofiler_context_id_t context{};
    rocprofiler_context_id_t taken{7};
    EXPECT_ERROR(rocprofiler_create_context(&taken), CONTEXT_ID_NOT_ZERO);
    EXPECT_ERROR(rocprofiler_create_context(&context), CONFIGURATION_LOCKED);
    const Tool tool([&] {
        rocprofiler_context_id_t first{};
        rocprofiler_context_id_t second{};
        EXPECT_ERROR(rocprofiler_create_context(nullptr), INVALID_ARGUMENT);
        EXPECT_OK(rocprofiler_create_context(&first));
        EXPECT_OK(rocprofiler_create_context(&second));
        EXPECT_NE(first.handle, 0U);
        EXPECT_NE(first.handle, second.handle);
        EXPECT_ERROR(rocprofiler_create_context(&first), CONTEXT_ID_NOT_ZERO);
    });
    EXPECT_ERROR(rocprofiler_create_context(&context), CONFIGURATION_LOCKED);
    EXPECT_EQ(context.handle, 0U);
    EXPECT_EQ(taken.handle, 7U);
}

void expect_unknown(rocprofiler_context_id_t context) {
    EXPECT_ERROR(rocprofiler_start_context(context), CONTEXT_NOT_FOUND);
    EXPECT_ERROR(rocprofiler_stop_context(context), CONTEXT_NOT_FOUND);
    for (const auto query : {rocprofiler_context_is_active, rocprofiler_context_is_valid}) {
        int answer = 1;
        EXPECT_ERROR(query(context, &answer), CONTEXT_NOT_FOUND);
        EXPECT_EQ(answer, 0);
    }
}

TEST(Statuses, OfAnUnknownContextInEveryPhase) {
    const auto check = [] {
        expect_unknown(no_context);
        expect_unknown(wild_context);
    };
    check();
    const Tool tool(check, check);
    check();
    tool.finalize();
    check();
}

TEST(Statuses, OfStartingAndStoppingAnEmptyContext) {
    Listener listener;
    const Tool tool([&] { listener.context(); });
    const auto ask = [&](auto query) {
        int answer = 99;
        EXPECT_OK(query(listener.context(), &answer));
        return answer;
    };
    EXPECT_EQ(ask(rocprofiler_context_is_valid), 1);
    EXPECT_EQ(ask(rocprofiler_context_is_active), 0);
    EXPECT_ERROR(rocprofiler_stop_context(listener.context()), CONTEXT_NOT_FOUND);
    listener.start();
    listener.start();
    EXPECT_EQ(ask(rocprofiler_context_is_active), 1);
    on_threads(1, [&](int) { listener.stop(); });
    EXPECT_EQ(ask(rocprofiler_context_is_active), 0);
    EXPECT_ERROR(rocprofiler_context_is_active(listener.context(), nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(rocprofiler_context_is_valid(listener.context(), nullptr), INVALID_ARGUMENT);
}

TEST(Statuses, OfCreatingABuffer) {
    Listener listener;
    rocprofiler_buffer_id_t live{};
    rocprofiler_buffer_id_t unmade{};
    EXPECT_ERROR(create_buffer(no_context, &unmade), CONFIGURATION_LOCKED);
    const Tool tool([&] {
        EXPECT_ERROR(create_buffer(listener.context(), nullptr), INVALID_ARGUMENT);
        EXPECT_ERROR(create_buffer(listener.context(), &unmade, nullptr), INVALID_ARGUMENT);
        EXPECT_OK(create_buffer(listener.context(), &live));
        const uint64_t handle = live.handle;
        EXPECT_NE(handle, 0U);
        EXPECT_ERROR(create_buffer(listener.context(), &live), SERVICE_ALREADY_CONFIGURED);
        EXPECT_EQ(live.handle, handle);
        rocprofiler_buffer_id_t uninitialized = wild_buffer;
        EXPECT_OK(create_buffer(listener.context(), &uninitialized));
    });
    EXPECT_ERROR(create_buffer(listener.context(), &live), CONFIGURATION_LOCKED);
    EXPECT_EQ(unmade.handle, 0U);
}

TEST(Statuses, OfFlushingAndDestroying) {
    Listener destroyed;
    Listener kept;
    rocprofiler_buffer_id_t orphan{};
    EXPECT_ERROR(rocprofiler_flush_buffer(wild_buffer), BUFFER_NOT_FOUND);
    const Tool tool([&] {
        destroyed.buffer();
        kept.buffer().flush();
        EXPECT_OK(create_buffer(wild_context, &orphan));
    });
    EXPECT_OK(rocprofiler_destroy_buffer(destroyed.buffer_id()));
    for (const rocprofiler_buffer_id_t unknown : {no_buffer, wild_buffer, destroyed.buffer_id()}) {
        EXPECT_ERROR(rocprofiler_flush_buffer(unknown), BUFFER_NOT_FOUND);
        EXPECT_ERROR(rocprofiler_destroy_buffer(unknown), BUFFER_NOT_FOUND);
    }
    EXPECT_ERROR(rocprofiler_flush_buffer(orphan), CONTEXT_NOT_FOUND);
    tool.finalize();
    EXPECT_ERROR(rocprofiler_flush_buffer(wild_buffer), BUFFER_NOT_FOUND);
    EXPECT_ERROR(rocprofiler_flush_buffer(orphan), CONTEXT_NOT_FOUND);
    EXPECT_ERROR(rocprofiler_flush_buffer(kept.buffer_id()), FINALIZED);
}

TEST(Statuses, OfCallbackThreads) {
    Listener listener;
    constexpr rocprofiler_callback_thread_t wild_thread{99};
    rocprofiler_callback_thread_t early{};
    EXPECT_OK(rocprofiler_create_callback_thread(&early));
    const Tool tool([&] {
        EXPECT_ERROR(rocprofiler_create_callback_thread(nullptr), INVALID_ARGUMENT);
        EXPECT_ERROR(rocprofiler_assign_callback_thread(no_buffer, wild_thread), THREAD_NOT_FOUND);
        EXPECT_ERROR(rocprofiler_assign_callback_thread(no_buffer, early), BUFFER_NOT_FOUND);
        EXPECT_OK(rocprofiler_assign_callback_thread(listener.buffer().buffer_id(), early));
        EXPECT_OK(rocprofiler_assign_callback_thread(listener.buffer_id(), {0}));
    });
    rocprofiler_callback_thread_t late{};
    EXPECT_ERROR(rocprofiler_create_callback_thread(&late), CONFIGURATION_LOCKED);
    EXPECT_ERROR(rocprofiler_assign_callback_thread(no_buffer, wild_thread), CONFIGURATION_LOCKED);
    EXPECT_OK(rocprofiler_at_internal_thread_create(nullptr, nullptr, 0, nullptr));
}

// `add` configures callbacks or records for one context. Refusals must leave the kind free.
void expect_kinds_and_operations_checked(
    const std::function<rocprofiler_status_t(unsigned, const Operations&)>& add, unsigned last,
    unsigned standard_kind) {
    constexpr unsigned opencl_kind = 64;
    for (const unsigned unknown : {0U, last, 63U, 68U, UINT32_MAX}) {
        EXPECT_ERROR(add(unknown, {-1}), KIND_NOT_FOUND) << unknown;
    }
    EXPECT_ERROR(add(standard_kind, {1, -1}), OPERATION_NOT_FOUND);
    EXPECT_ERROR(add(standard_kind, {512}), OPERATION_NOT_FOUND);
    EXPECT_ERROR(add(opencl_kind, {2048}), OPERATION_NOT_FOUND);
    EXPECT_OK(add(standard_kind, {511}));
    EXPECT_OK(add(opencl_kind, {2047}));
    EXPECT_ERROR(add(standard_kind, {-1}), SERVICE_ALREADY_CONFIGURED);
}

TEST(Statuses, OfConfiguringCallbacks) {
    Listener listener;
    EXPECT_ERROR(add_callbacks(wild_context, 0), CONFIGURATION_LOCKED);
    const Tool tool([&] {
        const rocprofiler_context_id_t context = listener.context();
        EXPECT_ERROR(add_callbacks(wild_context, 0), CONTEXT_NOT_FOUND);
        EXPECT_ERROR(rocprofiler_configure_callback_tracing_service(context, kernel_callbacks,
                                                                    nullptr, 0, nullptr, nullptr),
                     INVALID_ARGUMENT);
        EXPECT_ERROR(rocprofiler_configure_callback_tracing_service(
                         context, kernel_callbacks, nullptr, 1, ignore_callback, nullptr),
                     INVALID_ARGUMENT);
        expect_kinds_and_operations_checked(
            [&](unsigned kind, const Operations& list) {
                return add_callbacks(context, kind, list);
            },
            ROCPROFILER_CALLBACK_TRACING_LAST, kernel_callbacks);
    });
    EXPECT_ERROR(add_callbacks(listener.context(), copy_callbacks), CONFIGURATION_LOCKED);
}

TEST(Statuses, OfConfiguringRecords) {
    Listener listener;
    EXPECT_ERROR(add_records(wild_context, no_buffer, 0), CONFIGURATION_LOCKED);
    const Tool tool([&] {
        const rocprofiler_context_id_t context = listener.context();
        const rocprofiler_buffer_id_t buffer = listener.buffer().buffer_id();
        EXPECT_ERROR(add_records(wild_context, no_buffer, 0), CONTEXT_NOT_FOUND);
        EXPECT_ERROR(add_records(context, no_buffer, 0), BUFFER_NOT_FOUND);
        EXPECT_ERROR(add_records(context, wild_buffer, kernel_records), BUFFER_NOT_FOUND);
        EXPECT_ERROR(rocprofiler_configure_buffer_tracing_service(context, kernel_records, nullptr,
                                                                  1, buffer),
                     INVALID_ARGUMENT);
        expect_kinds_and_operations_checked(
            [&](unsigned kind, const Operations& list) {
                return add_records(context, buffer, kind, list);
            },
            ROCPROFILER_BUFFER_TRACING_LAST, kernel_records);
        EXPECT_ERROR(add_records(context, no_buffer, kernel_records), BUFFER_NOT_FOUND);
    });
    EXPECT_ERROR(add_records(listener.context(), listener.buffer_id(), copy_records),
                 CONFIGURATION_LOCKED);
}

TEST(Statuses, EveryKindOfRelease1ConfiguresWithoutItsRuntime) {
    testing::internal::CaptureStderr();
    Listener listener;
    const Tool tool([&] {
        for (unsigned kind = 1; kind < ROCPROFILER_CALLBACK_TRACING_LAST; ++kind) {
            listener.callbacks(static_cast<rocprofiler_callback_tracing_kind_t>(kind));
        }
        for (unsigned kind = 1; kind < ROCPROFILER_BUFFER_TRACING_LAST; ++kind) {
            listener.records(static_cast<rocprofiler_buffer_tracing_kind_t>(kind));
        }
        listener.start();
    });
    const std::string warnings = testing::internal::GetCapturedStderr();
    EXPECT_NE(warnings.find("the KFD kinds will have no records"), std::string::npos) << warnings;
    EXPECT_NE(warnings.find("HIP_STREAM will have no records"), std::string::npos) << warnings;
    Workload().run();
    listener.flush();
    EXPECT_EQ(listener.count(kernel_record), 1U);
    const size_t pings = call_callbacks < ROCPROFILER_CALLBACK_TRACING_LAST ? 1 : 0;
    EXPECT_EQ(listener.count(ping_enter), pings);
    EXPECT_EQ(listener.count(ping_record), pings);
}

TEST(Statuses, OfPushingAndPoppingExternalIds) {
    Listener listener;
    const Tool tool([&] { listener.context(); });
    const auto push = [](rocprofiler_context_id_t context, rocprofiler_thread_id_t thread) {
        return rocprofiler_push_external_correlation_id(context, thread, {.value = 5});
    };
    const auto pop = [](rocprofiler_context_id_t context, rocprofiler_thread_id_t thread) {
        return rocprofiler_pop_external_correlation_id(context, thread, nullptr);
    };
    for (const auto change : {+push, +pop}) {
        EXPECT_ERROR(change(wild_context, 0), INVALID_ARGUMENT);
        EXPECT_ERROR(change(wild_context, this_thread()), CONTEXT_NOT_FOUND);
        EXPECT_OK(change(listener.context(), 1));  // thread ids wrap, so one may be below the pid
    }
    EXPECT_EQ(listener.pop(1), 0U);
}

TEST(Statuses, OfTheRequestService) {
    using Kind = rocprofiler_external_correlation_id_request_kind_t;
    const rocprofiler_external_correlation_id_request_cb_t refuse =
        [](rocprofiler_thread_id_t, rocprofiler_context_id_t, Kind, rocprofiler_tracing_operation_t,
           uint64_t, rocprofiler_user_data_t*, void*) { return 1; };
    const Kind known = ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH;
    const Kind none = ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_NONE;
    const Kind last = ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_LAST;
    const auto configure = rocprofiler_configure_external_correlation_id_request_service;

    Listener listener;
    const Tool tool([&] { listener.context(); });
    const rocprofiler_context_id_t context = listener.context();
    EXPECT_ERROR(configure(wild_context, &known, 0, refuse, nullptr), CONTEXT_NOT_FOUND);
    EXPECT_ERROR(configure(context, &known, 0, refuse, nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(configure(context, &none, 1, nullptr, nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(configure(context, &none, 1, refuse, nullptr), KIND_NOT_FOUND);
    EXPECT_ERROR(configure(context, &last, 1, refuse, nullptr), KIND_NOT_FOUND);
    EXPECT_OK(configure(context, &known, 1, refuse, nullptr));
    EXPECT_ERROR(configure(context, &known, 0, refuse, nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(configure(context, &none, 1, refuse, nullptr), SERVICE_ALREADY_CONFIGURED);
}

TEST(Statuses, OfTheAgentQuery) {
    const rocprofiler_query_available_agents_cb_t fail = [](rocprofiler_agent_version_t,
                                                            const void**, size_t, void* calls) {
        ++*static_cast<int*>(calls);
        return ROCPROFILER_STATUS_ERROR_PERMISSION_DENIED;
    };
    const auto query = rocprofiler_query_available_agents;
    constexpr auto version = ROCPROFILER_AGENT_INFO_VERSION_0;
    constexpr size_t size = sizeof(rocprofiler_agent_t);
    int calls = 0;
    EXPECT_ERROR(query(ROCPROFILER_AGENT_INFO_VERSION_NONE, fail, size, &calls), INVALID_ARGUMENT);
    EXPECT_ERROR(query(ROCPROFILER_AGENT_INFO_VERSION_LAST, fail, size + 8, &calls),
                 INVALID_ARGUMENT);
    EXPECT_ERROR(query(version, nullptr, size, &calls), INVALID_ARGUMENT);
    EXPECT_ERROR(query(version, fail, size + 8, &calls), INCOMPATIBLE_ABI);
    EXPECT_EQ(calls, 0);
    EXPECT_ERROR(query(version, fail, size - 8, &calls), PERMISSION_DENIED);
    EXPECT_EQ(calls, 1);
}

TEST(Statuses, OfQueriesWithNowhereToAnswer) {
    EXPECT_ERROR(rocprofiler_is_initialized(nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(rocprofiler_is_finalized(nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(rocprofiler_get_timestamp(nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(rocprofiler_get_thread_id(nullptr), INVALID_ARGUMENT);
    EXPECT_ERROR(rocprofiler_get_version_triplet(nullptr), INVALID_ARGUMENT);
    EXPECT_OK(rocprofiler_get_version(nullptr, nullptr, nullptr));
}

}  // namespace
