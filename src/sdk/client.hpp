#pragma once

#include <rocprofiler-sdk/registration.h>

#include <atomic>

#include "sdk/gate.hpp"
#include "sdk/handle_list.hpp"

namespace warpwave::sdk {

// One tool.
struct Client {
    Client(std::uint64_t handle, rocprofiler_configure_func_t function)
        : id{sizeof id, nullptr, static_cast<std::uint32_t>(handle)}, configure(function) {}

    rocprofiler_client_id_t id;
    rocprofiler_configure_func_t configure;
    rocprofiler_tool_configure_result_t functions{};

    // Whoever sets this finalizes the tool. It is also set for one that declined.
    std::atomic<bool> is_leaving{false};

    Gate callbacks;   // closed before its finalize function
    Gate deliveries;  // of buffers; closed after it
};

inline constinit HandleList<Client> clients;

}  // namespace warpwave::sdk
