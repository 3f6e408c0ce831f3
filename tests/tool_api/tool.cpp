#include "tool_api/tool.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace {

Tool* newest_tool = nullptr;
int tool_count = 0;

}  // namespace

void PrintTo(rocprofiler_status_t status, std::ostream* out) {
    const char* name = rocprofiler_get_status_name(status);
    *out << (name != nullptr ? name : "an unknown status");
}

template <int instance>
rocprofiler_tool_configure_result_t* Tool::configure(uint32_t /*version*/, const char* /*text*/,
                                                     uint32_t priority,
                                                     rocprofiler_client_id_t* client) {
    const auto initialize = [](rocprofiler_client_finalize_t request_finalize, void* data) {
        Tool& tool = *static_cast<Tool*>(data);
        tool.request_finalize_ = request_finalize;
        if (tool.initialize_) tool.initialize_();
        return 0;
    };
    const auto finalize = [](void* data) {
        Tool& tool = *static_cast<Tool*>(data);
        const auto count = [&tool] {
            ++tool.finalize_count_;
            tool.finalize_count_.notify_all();
        };
        try {
            if (tool.finalize_) tool.finalize_();
        } catch (...) {
            count();
            throw;
        }
        count();
    };
    newest_tool->priority_ = priority;
    newest_tool->client_.emplace(*client);
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      newest_tool};
    return &result;
}

Tool::Tool(Action initialize, Action finalize)
    : initialize_(std::move(initialize)), finalize_(std::move(finalize)) {
    constexpr std::array functions{configure<0>, configure<1>, configure<2>, configure<3>};
    newest_tool = this;
    EXPECT_OK(rocprofiler_force_configure(functions.at(tool_count++)));
}

void Tool::finalize() const {
    if (request_finalize_ != nullptr) request_finalize_(*client_);
}

void check_at_exit(Action check) {
    static const Action last_check = std::move(check);
    std::atexit([] {
        last_check();
        std::fflush(stdout);
        if (testing::Test::HasFailure()) std::_Exit(1);
    });
}

int initialization_state() {
    int state = 99;
    EXPECT_OK(rocprofiler_is_initialized(&state));
    return state;
}

int finalization_state() {
    int state = 99;
    EXPECT_OK(rocprofiler_is_finalized(&state));
    return state;
}

rocprofiler_timestamp_t now_ns() {
    rocprofiler_timestamp_t time = 0;
    EXPECT_OK(rocprofiler_get_timestamp(&time));
    return time;
}

rocprofiler_thread_id_t this_thread() { return gettid(); }

std::vector<const rocprofiler_agent_t*> list_agents() {
    using List = std::vector<const rocprofiler_agent_t*>;
    const auto keep = [](rocprofiler_agent_version_t, const void** agents, size_t count,
                         void* list) {
        for (size_t index = 0; index < count; ++index) {
            static_cast<List*>(list)->push_back(static_cast<List::value_type>(agents[index]));
        }
        return ROCPROFILER_STATUS_SUCCESS;
    };
    List list;
    EXPECT_OK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, keep,
                                                 sizeof(rocprofiler_agent_t), &list));
    return list;
}
