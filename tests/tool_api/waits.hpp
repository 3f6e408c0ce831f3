#pragma once

#include "tool_api/tool.hpp"

#define SKIP_UNLESS(condition, reason) \
    if (!(condition)) GTEST_SKIP() << (reason)
#define NEEDS_SHORT_STALL_LIMIT() \
    SKIP_UNLESS(std::getenv("WARPWAVE_MAX_STALL") != nullptr, "cases.py sets the stall limit")

// For what gives no event to wait on. The first fails the test if it takes for ever.
void wait_until(const std::function<bool()>& is_true);
bool stays_false(const std::function<bool()>& is_true);

bool is_active(rocprofiler_context_id_t context);
