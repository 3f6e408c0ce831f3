#pragma once

// When, as the process exits, tools are finalized.
namespace warpwave::sdk {

// Call it as the library is loaded.
void watch_main_thread();

// Call it when tools have been initialized.
void arrange_finalization_at_exit();

}  // namespace warpwave::sdk
