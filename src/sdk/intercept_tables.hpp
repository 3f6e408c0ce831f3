#pragma once

#include "runtime/observer.hpp"

namespace warpwave::sdk {

// Gives the runtime's dispatch tables to the tools that asked for them and have not had them.
void offer_tables(const runtime::StartedRuntime& started);

}  // namespace warpwave::sdk
