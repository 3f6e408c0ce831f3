#pragma once

#include <gtest/gtest.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <atomic>
#include <functional>
#include <optional>
#include <ostream>
#include <vector>

// The life cycle happens once in a process, so each test needs a process of its own:
// tests/e2e/test_tool_api.py runs them so.

#define EXPECT_OK(call) EXPECT_EQ(call, ROCPROFILER_STATUS_SUCCESS)
#define EXPECT_ERROR(call, error) EXPECT_EQ(call, ROCPROFILER_STATUS_ERROR_##error)

void PrintTo(rocprofiler_status_t status, std::ostream* out);

using Action = std::function<void()>;

// A client of the library, forced in by the constructor and finalized by the destructor. Declare it
// after whatever its callbacks use.
class Tool {
  public:
    explicit Tool(Action initialize = {}, Action finalize = {});
    Tool(const Tool&) = delete;
    ~Tool() { finalize(); }

    // Calls the function that initialize was given.
    void finalize() const;

    // Waits until the tool's own finalize function has returned, on whichever thread.
    void wait_until_finalized() const { finalize_count_.wait(0); }

    int finalize_count() const { return finalize_count_; }
    uint32_t priority() const { return priority_; }

  private:
    // One function address is one client, so each Tool takes another instance.
    template <int instance>
    static rocprofiler_tool_configure_result_t* configure(uint32_t version, const char* text,
                                                          uint32_t priority,
                                                          rocprofiler_client_id_t* client);

    Action initialize_;
    Action finalize_;
    uint32_t priority_ = 0;
    std::optional<rocprofiler_client_id_t> client_;
    rocprofiler_client_finalize_t request_finalize_ = nullptr;
    std::atomic<int> finalize_count_{0};
};

// For a test that ends in std::exit(0), which leaves its variables alive: runs `check` once the
// library has finalized, and fails the process if anything has failed. Call it before any Tool.
void check_at_exit(Action check);

int initialization_state();
int finalization_state();
rocprofiler_timestamp_t now_ns();
rocprofiler_thread_id_t this_thread();

std::vector<const rocprofiler_agent_t*> list_agents();
inline const rocprofiler_agent_t& host_agent() { return *list_agents().at(0); }
