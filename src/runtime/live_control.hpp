#pragma once

#include <string>

// The profiled process's side of live control: a thread that sleeps on the orders of a run folder.
namespace warpwave::runtime {

// For a process under the command. The orders as they stand are obeyed before it returns.
void follow_orders_of(const std::string& run_folder);

// For any other, as it first uses a runtime. If the SDK is preloaded, the process makes a run
// folder of its own, at which `warpwave --pid` can knock.
void offer_attachment();

// A child that is forked while recording is on needs no thread until it has a stream.
void listen_in_child();

}  // namespace warpwave::runtime
