#include "tool_api/waits.hpp"

#include <chrono>
#include <thread>

namespace {

using namespace std::chrono_literals;

bool becomes_true(const std::function<bool()>& is_true, std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!is_true()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(200us);
    }
    return true;
}

}  // namespace

void wait_until(const std::function<bool()>& is_true) { EXPECT_TRUE(becomes_true(is_true, 50s)); }

bool stays_false(const std::function<bool()>& is_true) { return !becomes_true(is_true, 100ms); }

bool is_active(rocprofiler_context_id_t context) {
    int status = 0;
    EXPECT_OK(rocprofiler_context_is_active(context, &status));
    return status != 0;
}
