#include "sdk/intercept_tables.hpp"

#include <rocprofiler-sdk/intercept_table.h>

#include "sdk/life_cycle.hpp"

namespace warpwave::sdk {
namespace {

struct Registration {
    Registration(std::uint64_t /*handle*/, rocprofiler_intercept_library_cb_t callback, int mask,
                 void* user_data)
        : function(callback), awaited(mask), data(user_data) {}

    rocprofiler_intercept_library_cb_t function;
    std::atomic<int> awaited;  // the tables that it has not had yet
    void* data;
    Client* client = client_being_set_up();  // null before any tool has started
};

constinit HandleList<Registration> registrations;

}  // namespace

void offer_tables(const runtime::StartedRuntime& started) {
    if (started.runtime != runtime::Runtime::markers) return;
    constexpr std::array types{ROCPROFILER_MARKER_CORE_TABLE, ROCPROFILER_MARKER_CONTROL_TABLE,
                               ROCPROFILER_MARKER_NAME_TABLE};
    for (std::size_t index = 0; index < types.size(); ++index) {
        const auto type = types[index];
        registrations.for_each([&](Registration& to) {
            const bool has_left = to.client != nullptr && to.client->is_leaving;
            if (has_left || (to.awaited.fetch_and(~type) & type) == 0) return;
            void* table = started.tables[index];
            call_tool([&] { to.function(type, started.version, 0, &table, 1, to.data); });
        });
    }
}

extern "C" Status rocprofiler_at_intercept_table_registration(
    rocprofiler_intercept_library_cb_t callback, int libs, void* data) {
    return entry([&] {
        if (callback == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        if (initialization() == Progress::done)
            return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
        registrations.add(callback, libs, data);
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

}  // namespace warpwave::sdk
