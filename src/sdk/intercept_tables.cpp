#include "sdk/intercept_tables.hpp"

#include <rocprofiler-sdk/intercept_table.h>

#include <bit>

#include "sdk/life_cycle.hpp"

namespace warpwave::sdk {
namespace {

struct Registration {
    Registration(std::uint64_t /*handle*/, rocprofiler_intercept_library_cb_t callback, int mask,
                 void* user_data)
        : function(callback), types(mask), data(user_data) {}

    // True once for each instance of a table that it wants.
    bool take(int type, std::uint64_t instance) {
        auto& offered = offered_instances[std::countr_zero(static_cast<unsigned>(type))];
        return (types & type) != 0 && offered.exchange(instance + 1) <= instance;
    }

    rocprofiler_intercept_library_cb_t function;
    int types;
    void* data;
    std::array<std::atomic<std::uint64_t>, 32> offered_instances{};  // by the type's bit
    Client* client = client_being_set_up();  // null before any tool has started
};

constinit HandleList<Registration> registrations;

}  // namespace

void offer_tables(const runtime::StartedRuntime& started) {
    for (const runtime::InterceptTable& offered : started.tables) {
        const auto type = static_cast<rocprofiler_intercept_table_t>(offered.type);
        registrations.for_each([&](Registration& to) {
            const bool has_left = to.client != nullptr && to.client->is_leaving;
            if (has_left || !to.take(type, started.instance)) return;
            void* table = offered.address;
            call_tool(
                [&] { to.function(type, started.version, started.instance, &table, 1, to.data); });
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
