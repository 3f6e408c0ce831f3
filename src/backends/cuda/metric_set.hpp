#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/profiler.hpp"
#include "services/catalogue/source.hpp"

// CUPTI's metrics, on the host. All here works without a GPU, and throws a counters::Refusal.
namespace warpwave::cuda {

struct Chip {
    std::string name;                        // such as GH100
    std::vector<std::uint8_t> availability;  // what one device has of it; empty for all
};

struct HostDeleter {
    void operator()(CUpti_Profiler_Host_Object* host) const;
};
using Host = std::unique_ptr<CUpti_Profiler_Host_Object, HostDeleter>;

Host open_host(const Chip& chip, CUpti_ProfilerType type);

// Metrics that are counted together. It is the setup of every program of this back end.
class MetricSet final : public counters::Setup {
  public:
    MetricSet(const Chip& chip, CUpti_ProfilerType type, std::vector<std::string> names);

    const std::vector<std::uint8_t>& config_image() const { return config_image_; }

    // As CUPTI takes them.
    const char** names() const { return const_cast<const char**>(name_pointers_.data()); }
    std::size_t size() const { return names_.size(); }

    // The values of one range or sample. It throws rather than give one that is no number. Any
    // thread may call it.
    counters::Reading evaluate(std::span<const std::uint8_t> counter_data, std::size_t index) const;

  private:
    std::vector<std::string> names_;
    std::vector<const char*> name_pointers_;
    std::vector<std::uint8_t> config_image_;
    mutable std::mutex mutex_;  // guards the host
    Host host_;
};

inline const MetricSet& metrics_of(const counters::Program& program) {
    return static_cast<const MetricSet&>(*program.setup);
}

}  // namespace warpwave::cuda
