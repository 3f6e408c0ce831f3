#pragma once

#include <list>
#include <vector>

#include "backends/amd/completions.hpp"
#include "backends/amd/signals.hpp"
#include "runtime/submission.hpp"

// Asynchronous copies. Each completes a signal of ours, and we then complete the program's.
namespace warpwave::amd {

struct Copy {
    runtime::Submission submission;
    runtime::Description what;
    PooledSignal signal;
    InFlight in_flight;
};

// A copy that is about to go to the device. Tools' code runs as it is made.
class NewCopy {
  public:
    NewCopy(const runtime::Description& what, hsa_signal_t programs_signal);

    hsa_signal_t signal() const { return one_.front().signal.handle(); }

    // The device has taken it.
    void follow();

  private:
    std::list<Copy> one_;
};

// In the place of HSA's function: the program cannot turn it off while we need it.
hsa_status_t enable_copy_timing(bool is_enabled);

void collect_copies(Look look);

// Of those that a quick look sees.
std::vector<hsa_signal_t> signals_of_oldest_copies();

bool has_copy_from_before(std::uint64_t time_ns);
bool has_copy_in_flight();

// HSA has shut down.
void abandon_copies();

void forget_copies_in_child();

}  // namespace warpwave::amd
