#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/kernel_names.hpp"
#include "collector/store.hpp"

namespace warpwave::collector {

// A range or kernel with such a name must not take longer.
struct TimeLimit {
    NamePattern name;
    std::uint64_t duration_ns = 0;
};

struct FlightPlan {
    std::uint64_t history_bytes = 0;  // of each process; 0 without the flight recorder
    std::vector<TimeLimit> limits;
    std::uint64_t most_saves = 0;  // that nobody has asked for
};

// Looks through the events of one process for those that pass a limit.
class Triggers {
  public:
    explicit Triggers(std::vector<TimeLimit> limits);

    void add_kernel(const records::Kernel& kernel);

    // The times must be in nanoseconds.
    void check(records::EventKind kind, std::span<const std::byte> events, Store& store);

    // What the first one since the last call was, as in "range 'step' took 61.2 ms".
    std::optional<std::string> take() { return std::exchange(fired_, std::nullopt); }

  private:
    struct Limited {
        std::string name;
        std::uint64_t limit_ns;
    };

    std::uint64_t limit_for(std::string_view name) const;
    void check_text(const char* what, TextId id, std::uint64_t duration_ns, Store& store);
    void fire(const char* what, const std::string& name, std::uint64_t duration_ns);

    std::vector<TimeLimit> limits_;
    std::uint64_t shortest_ns_ = UINT64_MAX;
    std::unordered_map<KernelId, Limited> kernels_;
    std::optional<std::string> fired_;
};

}  // namespace warpwave::collector
