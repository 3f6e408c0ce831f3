#include <cupti.h>
#include <gtest/gtest.h>
#include <warpwave/tracing.h>

#include "backends/cuda/functions.hpp"
#include "sdk/api_table.hpp"

namespace warpwave {
namespace {

// A later toolkit may drop a "_v2" from a name, so CUPTI of another version is only nearly equal.
std::string without_revision(std::string name) {
    for (const std::string_view revision : {"_v2", "_v3"}) {
        const std::size_t position = name.find(revision);
        if (position != std::string::npos) name.erase(position, revision.size());
    }
    return name;
}

void expect_names_of(CUpti_CallbackDomain domain, unsigned api) {
    int compared = 0;
    for (auto id = sdk::function_after(api, -1); id; id = sdk::function_after(api, *id)) {
        const char* cupti_name = nullptr;
        if (cuptiGetCallbackName(domain, *id, &cupti_name) != CUPTI_SUCCESS) continue;
        if (cupti_name == nullptr || !std::string_view(cupti_name).starts_with("cu")) continue;
        EXPECT_EQ(without_revision(sdk::function_name(api, *id)),
                  without_revision(cuda::public_name(cupti_name)));
        ++compared;
    }
    EXPECT_GT(compared, 400);
}

TEST(CudaNames, AreThoseThatCuptiGivesForTheSameIds) {
    expect_names_of(CUPTI_CB_DOMAIN_RUNTIME_API, WARPWAVE_CALLBACK_TRACING_CUDA_RUNTIME_API);
    expect_names_of(CUPTI_CB_DOMAIN_DRIVER_API, WARPWAVE_CALLBACK_TRACING_CUDA_DRIVER_API);
}

}  // namespace
}  // namespace warpwave
