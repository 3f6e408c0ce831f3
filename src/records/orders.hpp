#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "base/file.hpp"

namespace warpwave::records {

// What the collector wants of all the processes of a run folder, as it stands. A process that
// misses an order has lost nothing by obeying the next.
struct Orders {
    static constexpr std::uint32_t expected_magic = 0x3172'6f77;  // "wor1"

    std::uint32_t magic;
    // The folder is that of a program which has the SDK preloaded, and collectors come and go.
    std::uint32_t is_hosted;

    std::atomic<std::uint32_t> serial;  // raised last, with each order
    std::atomic<std::uint32_t> is_on;
    std::atomic<std::uint32_t> topics;
    std::atomic<std::uint32_t> attachment;  // differs for each collector of a host; 0 for none

    std::atomic<std::uint32_t> last_heard;  // the serial that some process has obeyed
};

// The orders of one run folder. Forked children keep them.
class OrdersFile {
  public:
    enum class Creator : bool { collector, host };

    // Both throw an Error. The creator and its forked children hold the file's lock.
    explicit OrdersFile(const std::string& run_folder);
    OrdersFile(const std::string& run_folder, Creator creator);

    Orders* operator->() const { return reinterpret_cast<Orders*>(mapping_.data()); }

    // Wakes the processes, and returns the new serial.
    std::uint32_t announce() const;

    // Returns early, too.
    void wait_for_order_after(std::uint32_t serial, std::uint64_t timeout_ns) const;

  private:
    Mapping mapping_;
};

}  // namespace warpwave::records
