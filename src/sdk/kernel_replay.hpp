#pragma once

namespace warpwave::sdk {

class ToolContext;

bool has_replay_service();

// The context has been given the callback.
void add_replay_service(ToolContext& context);

}  // namespace warpwave::sdk
