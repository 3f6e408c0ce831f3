#pragma once

#include <mutex>
#include <optional>

#include "backends/opencl/workers.hpp"
#include "services/catalogue/source.hpp"

namespace warpwave::opencl {

// The counters of a CPU device: those of its worker threads.
class CpuSource final : public counters::Source {
  public:
    explicit CpuSource(cl_device_id device);

    // If not, kernels may run on the program's own threads, and nothing is counted.
    bool has_own_workers() const { return obstacle_.empty(); }

    // The first call waits until all are idle. Throws a Refusal. If some were busy, a later call
    // tries again, ever more seldom.
    const Workers& workers();

    // Finds them while that is quick, and leaves the complaint for when they are needed.
    void look_for_workers() noexcept;

    // These two go by what has been found so far.
    bool owns_this_thread();
    bool calls_back_late();

    std::vector<counters::NativeCounter> native_counters(counters::Use use) override;
    std::optional<counters::NativeCounter> find_unlisted(const std::string& name) override;
    std::vector<counters::DefinitionText> definitions() override;
    bool counts_blocks(counters::Use /*use*/) override { return false; }
    bool needs_first_run(const counters::Event& event) override {
        return event.name == "page_faults";
    }
    counters::Shape shape_of(const counters::Event& event) override;
    std::unique_ptr<const counters::Setup> compile(std::span<const counters::Event> events,
                                                   counters::Use use) override;
    std::unique_ptr<counters::Meter> open_meter(
        std::shared_ptr<const counters::Program> program) override;
    std::optional<counters::Intervals> stream_intervals() override;
    std::unique_ptr<counters::Stream> open_stream(std::shared_ptr<const counters::Program> program,
                                                  std::uint64_t interval_ns) override;

  private:
    void require_own_workers() const;

    cl_device_id device_;
    const std::uint32_t worker_count_;
    const std::string obstacle_;

    std::mutex mutex_;
    std::optional<Workers> workers_;
    std::optional<counters::Refusal> refusal_;
    std::uint64_t next_search_ns_ = 0;
    std::uint64_t pause_between_searches_ns_ = 0;
};

}  // namespace warpwave::opencl
