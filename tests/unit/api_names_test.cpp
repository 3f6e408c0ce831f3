#include <gmock/gmock.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <warpwave/warpwave.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "sdk/api_table.hpp"

namespace warpwave::sdk {
namespace {

using testing::ElementsAre;
using testing::Pair;

using CallbackKind = rocprofiler_callback_tracing_kind_t;
using BufferKind = rocprofiler_buffer_tracing_kind_t;
using Names = std::vector<std::pair<int, std::string>>;

// So that one helper serves both families.
template <typename Kind>
struct Queries;

template <>
struct Queries<CallbackKind> {
    static constexpr auto kinds = rocprofiler_iterate_callback_tracing_kinds;
    static constexpr auto kind_name = rocprofiler_query_callback_tracing_kind_name;
    static constexpr auto operations = rocprofiler_iterate_callback_tracing_kind_operations;
    static constexpr auto operation_name = rocprofiler_query_callback_tracing_kind_operation_name;
};

template <>
struct Queries<BufferKind> {
    static constexpr auto kinds = rocprofiler_iterate_buffer_tracing_kinds;
    static constexpr auto kind_name = rocprofiler_query_buffer_tracing_kind_name;
    static constexpr auto operations = rocprofiler_iterate_buffer_tracing_kind_operations;
    static constexpr auto operation_name = rocprofiler_query_buffer_tracing_kind_operation_name;
};

template <typename Query, typename... Keys>
std::string name_from(Query query, Keys... keys) {
    const char* name = "";
    std::uint64_t length = 0;
    const rocprofiler_status_t status = query(keys..., &name, &length);
    if (status != ROCPROFILER_STATUS_SUCCESS) return rocprofiler_get_status_name(status);
    EXPECT_EQ(length, std::string_view(name).size());
    return name;
}

template <typename Kind>
std::string name_of(Kind kind, int operation) {
    return name_from(Queries<Kind>::operation_name, kind, operation);
}

template <typename Kind>
Names kinds() {
    Names found;
    const auto note = [](Kind kind, void* data) {
        static_cast<Names*>(data)->emplace_back(kind, name_from(Queries<Kind>::kind_name, kind));
        return 0;
    };
    EXPECT_EQ(Queries<Kind>::kinds(note, &found), ROCPROFILER_STATUS_SUCCESS);
    return found;
}

template <typename Kind>
Names operations_of(Kind wanted) {
    Names found;
    const auto note = [](Kind kind, int operation, void* data) {
        static_cast<Names*>(data)->emplace_back(operation, name_of(kind, operation));
        return 0;
    };
    Queries<Kind>::operations(wanted, note, &found);
    return found;
}

bool ascends(const Names& names) {
    const auto falls = [](const auto& a, const auto& b) { return a.first >= b.first; };
    return std::adjacent_find(names.begin(), names.end(), falls) == names.end();
}

template <typename Kind>
void expect_dense_up_to(int last) {
    const Names all = kinds<Kind>();
    ASSERT_EQ(std::ssize(all), last + 3);
    EXPECT_TRUE(ascends(all));
    EXPECT_THAT(all.front(), Pair(0, "NONE"));
    EXPECT_THAT(Names(all.begin() + last - 1, all.end()),
                ElementsAre(Pair(last - 1, "MARKER_CORE_RANGE_API"), Pair(64, "OPENCL_API"),
                            Pair(65, "CUDA_RUNTIME_API"), Pair(66, "CUDA_DRIVER_API")));
    for (const auto& [number, name] : all) {
        const Names operations = operations_of(static_cast<Kind>(number));
        EXPECT_TRUE(ascends(operations)) << name;
        EXPECT_EQ(operations.empty(), name == "NONE" || name == "CORRELATION_ID_RETIREMENT");
    }
}

TEST(ApiNames, KindsAndTheirOperationsAscend) {
    expect_dense_up_to<CallbackKind>(ROCPROFILER_CALLBACK_TRACING_LAST);
    expect_dense_up_to<BufferKind>(ROCPROFILER_BUFFER_TRACING_LAST);
}

TEST(ApiNames, EachApiHasTheOperationsOfItsEnumeration) {
    const std::map<CallbackKind, std::ptrdiff_t> counts{
        {ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API, ROCPROFILER_HSA_CORE_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API, ROCPROFILER_HSA_AMD_EXT_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API, ROCPROFILER_HSA_IMAGE_EXT_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_HSA_FINALIZE_EXT_API,
         ROCPROFILER_HSA_FINALIZE_EXT_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, ROCPROFILER_HIP_RUNTIME_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_HIP_COMPILER_API, ROCPROFILER_HIP_COMPILER_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, ROCPROFILER_MARKER_CORE_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API, ROCPROFILER_MARKER_CONTROL_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API, ROCPROFILER_MARKER_NAME_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API,
         ROCPROFILER_MARKER_CORE_RANGE_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_RCCL_API, ROCPROFILER_RCCL_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_OMPT, ROCPROFILER_OMPT_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_ROCDECODE_API, ROCPROFILER_ROCDECODE_API_ID_LAST},
        {ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API, ROCPROFILER_ROCJPEG_API_ID_LAST},
    };
    for (const auto& [kind, count] : counts) EXPECT_EQ(std::ssize(operations_of(kind)), count);
    EXPECT_EQ(operations_of(ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT),
              operations_of(ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API));
}

TEST(ApiNames, ApiOperationsAreNamedAfterTheirFunctions) {
    EXPECT_EQ(name_of(ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API,
                      ROCPROFILER_HIP_RUNTIME_API_ID_hipMalloc),
              "hipMalloc");
    EXPECT_EQ(name_of(ROCPROFILER_CALLBACK_TRACING_OMPT, ROCPROFILER_OMPT_ID_work), "omp_work");
    EXPECT_EQ(name_of(WARPWAVE_BUFFER_TRACING_OPENCL_API, WARPWAVE_OPENCL_API_ID_clFinish),
              "clFinish");
    EXPECT_EQ(name_of(WARPWAVE_CALLBACK_TRACING_CUDA_DRIVER_API,
                      WARPWAVE_CUDA_DRIVER_API_ID_cuMemAlloc_v2),
              "cuMemAlloc_v2");
    for (const int revision : {WARPWAVE_CUDA_RUNTIME_API_ID_cudaStreamDestroy,
                               WARPWAVE_CUDA_RUNTIME_API_ID_cudaStreamDestroy_130}) {
        EXPECT_EQ(name_of(WARPWAVE_BUFFER_TRACING_CUDA_RUNTIME_API, revision), "cudaStreamDestroy");
    }
}

TEST(ApiNames, OtherOperationsAreNamedAfterTheirConstants) {
    EXPECT_THAT(operations_of(ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH),
                ElementsAre(Pair(0, "KERNEL_DISPATCH_NONE"), Pair(1, "KERNEL_DISPATCH_ENQUEUE"),
                            Pair(2, "KERNEL_DISPATCH_COMPLETE")));
    EXPECT_THAT(operations_of(ROCPROFILER_BUFFER_TRACING_KFD_EVENT_DROPPED_EVENTS),
                ElementsAre(Pair(0, "ROCPROFILER_KFD_EVENT_DROPPED_EVENTS")));
    EXPECT_THAT(operations_of(ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION),
                testing::IsSupersetOf(Names{{6, "RUNTIME_INITIALIZATION_ROCJPEG"},
                                            {64, "RUNTIME_INITIALIZATION_OPENCL"},
                                            {65, "RUNTIME_INITIALIZATION_CUDA"}}));
}

TEST(ApiNames, WhatHasNoNameGivesItsStatus) {
    EXPECT_EQ(name_from(Queries<BufferKind>::kind_name, ROCPROFILER_BUFFER_TRACING_LAST),
              "ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND");
    EXPECT_EQ(name_of(ROCPROFILER_CALLBACK_TRACING_LAST, 0),
              "ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND");
    EXPECT_EQ(name_of(ROCPROFILER_CALLBACK_TRACING_NONE, 0),
              "ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT");
    EXPECT_EQ(name_of(ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT, 0),
              "ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED");
    for (const auto kind :
         {ROCPROFILER_BUFFER_TRACING_OMPT, ROCPROFILER_BUFFER_TRACING_KFD_QUEUE}) {
        for (const int operation : {-1, 31, INT32_MAX}) {
            EXPECT_EQ(name_of(kind, operation), "ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND");
        }
    }
    EXPECT_EQ(name_of(WARPWAVE_BUFFER_TRACING_CUDA_DRIVER_API, 0),
              "ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND");
}

TEST(ApiNames, OutputsMayBeNullButCallbacksMayNot) {
    constexpr auto kind = ROCPROFILER_BUFFER_TRACING_MEMORY_COPY;
    EXPECT_EQ(Queries<BufferKind>::kind_name(kind, nullptr, nullptr), ROCPROFILER_STATUS_SUCCESS);
    EXPECT_EQ(Queries<BufferKind>::kinds(nullptr, nullptr),
              ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(Queries<BufferKind>::operations(kind, nullptr, nullptr),
              ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
}

TEST(ApiNames, ACallbackStopsIterationByItsResultOrByThrowing) {
    int calls = 0;
    const auto stop = [](CallbackKind, void* data) { return ++*static_cast<int*>(data); };
    EXPECT_EQ(Queries<CallbackKind>::kinds(stop, &calls), ROCPROFILER_STATUS_SUCCESS);
    EXPECT_EQ(calls, 1);
    const auto fail = [](CallbackKind, int, void*) -> int { throw std::runtime_error("tool"); };
    EXPECT_EQ(Queries<CallbackKind>::operations(ROCPROFILER_CALLBACK_TRACING_OMPT, fail, nullptr),
              ROCPROFILER_STATUS_ERROR);
}

TEST(ApiNames, NoneAndUnknownAreNotKinds) {
    for (const auto is_kind : {is_callback_kind, is_buffer_kind, is_request_kind}) {
        for (const unsigned number : {1, 18, 64, 66}) EXPECT_TRUE(is_kind(number));
        for (const unsigned number : {0, 33, 63, 1000}) EXPECT_FALSE(is_kind(number));
    }
    EXPECT_FALSE(is_callback_kind(ROCPROFILER_CALLBACK_TRACING_LAST));
    EXPECT_FALSE(is_request_kind(ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_LAST));
}

TEST(ApiNames, FunctionsMetAtRunTimeAreListedOnceAndInOrder) {
    const auto kind = WARPWAVE_CALLBACK_TRACING_OPENCL_API;
    Names expected = operations_of(kind);
    std::erase_if(expected, [](const auto& named) { return named.first >= 1024; });
    for (int id = 1024; id < 1100; ++id) expected.emplace_back(id, "clNew" + std::to_string(id));

    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([] {
            for (int id = 1099; id >= 1024; --id) {
                add_operation_name(kind, id, "clNew" + std::to_string(id));
            }
        });
    }
    threads.clear();
    add_operation_name(kind, 1024, "ignored");
    add_operation_name(kind, WARPWAVE_OPENCL_API_ID_clFinish, "ignored");

    EXPECT_EQ(operations_of(kind), expected);
    EXPECT_EQ(operations_of(WARPWAVE_BUFFER_TRACING_OPENCL_API), expected);
    EXPECT_EQ(function_name(WARPWAVE_CALLBACK_TRACING_CUDA_DRIVER_API, 1024), nullptr);
}

TEST(ApiNames, StatusesKeepTheirPrefix) {
    EXPECT_STREQ(rocprofiler_get_status_name(ROCPROFILER_STATUS_SUCCESS),
                 "ROCPROFILER_STATUS_SUCCESS");
    for (int status = 0; status < ROCPROFILER_STATUS_LAST; ++status) {
        EXPECT_NE(rocprofiler_get_status_string(static_cast<rocprofiler_status_t>(status)),
                  nullptr);
    }
    EXPECT_EQ(rocprofiler_get_status_name(ROCPROFILER_STATUS_LAST), nullptr);
    EXPECT_EQ(rocprofiler_get_status_string(ROCPROFILER_STATUS_LAST), nullptr);
}

TEST(ApiNames, RequestKindsTablesAndSampledInstructionsHaveNames) {
    const auto request = rocprofiler_query_external_correlation_id_request_kind_name;
    EXPECT_EQ(name_from(request, ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_OMPT), "OMPT");
    EXPECT_EQ(name_from(request, WARPWAVE_EXTERNAL_CORRELATION_REQUEST_OPENCL_API), "OPENCL_API");

    const auto table = rocprofiler_query_intercept_table_name;
    EXPECT_EQ(name_from(table, ROCPROFILER_MARKER_CORE_TABLE), "MARKER_CORE_TABLE");
    EXPECT_EQ(name_from(table, static_cast<rocprofiler_intercept_table_t>(3)),
              "ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND");

    EXPECT_STREQ(rocprofiler_get_pc_sampling_instruction_type_name(
                     ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU),
                 "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU");
    EXPECT_EQ(rocprofiler_get_pc_sampling_instruction_not_issued_reason_name(
                  ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_LAST),
              nullptr);
}

}  // namespace
}  // namespace warpwave::sdk
