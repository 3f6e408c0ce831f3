#pragma once

#include <cstdint>

#include "runtime/observer.hpp"

// The marks and open ranges of the program. A message may be null. Nothing here throws.
namespace warpwave::markers {

// Call it once, first.
void prepare_ranges();

void report_mark(const char* message);

// Each domain has its own stack on each thread. Any address names one; ROCTx's is null.
using Domain = const void*;

// ROCTx's functions have no parameter for the domain: while this lives, the thread's is `domain`.
class InDomain {
  public:
    explicit InDomain(Domain domain);
    InDomain(const InDomain&) = delete;
    InDomain& operator=(const InDomain&) = delete;
    ~InDomain();

  private:
    Domain outer_;
};

int thread_range_count();

// Both give the range's depth, from 0. Closing gives -1 if none is open.
int open_thread_range(const char* message);
int close_thread_range();

void open_process_range(std::uint64_t id, const char* message);
// An id that is not open is ignored.
void close_process_range(std::uint64_t id);

runtime::Arguments arguments_of(const auto& value) {
    return {&value, sizeof value};  // NOLINT(bugprone-sizeof-expression): it may be a pointer
}

}  // namespace warpwave::markers
