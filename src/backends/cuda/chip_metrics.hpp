#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/metric_set.hpp"

namespace warpwave::cuda {

// Which metrics a chip has for each use. A name is a base, such as sm__inst_executed, and a suffix,
// such as .sum. It needs no GPU, any thread may use it, and it throws a counters::Refusal.
class ChipMetrics {
  public:
    explicit ChipMetrics(std::string chip_name);

    // Each base with its most useful suffix.
    std::vector<counters::NativeCounter> list(counters::Use use) const;

    // Throws if there is such a base, but the suffix is missing or wrong.
    std::optional<counters::NativeCounter> find(const std::string& name) const;

    std::unique_ptr<MetricSet> compile(const std::vector<std::string>& names, counters::Use use,
                                       const std::vector<std::uint8_t>& availability) const;

  private:
    Host open(counters::Use use) const;  // null if the chip cannot do that
    void check_use(const Host& host, const std::string& name, counters::Use use) const;

    const std::string chip_name_;
};

}  // namespace warpwave::cuda
