#pragma once

#include <atomic>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

#include "backends/opencl/images.hpp"
#include "backends/opencl/tap.hpp"
#include "base/ids.hpp"

namespace warpwave::sampling {
class Session;
class Ticket;
}  // namespace warpwave::sampling

// Works out which launch a sample belongs to. Times are on the raw clock.
namespace warpwave::opencl {

struct LoadedCode;

// A kernel or command buffer on workers that are sampled. One without a ticket is followed too, so
// that its samples are not taken for another's.
struct SampledLaunch {
    struct Kernel {
        std::string_view name;  // empty for a native one
        std::shared_ptr<LoadedCode> code;
    };
    static constexpr std::int64_t no_offset = std::numeric_limits<std::int64_t>::min();
    static constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();

    // What takes its times to the host's clock. The first reading holds, for its samples and its
    // record alike.
    std::int64_t clock_offset_ns();

    std::vector<Kernel> kernels;
    bool is_batch = false;           // then only its end is known exactly
    QueueId in_order_queue{};        // none if it is out of order
    std::uint64_t submitted_ns = 0;  // on the host's clock
    std::shared_ptr<const sampling::Ticket> ticket;
    const sampling::Session* session = nullptr;

    // What has been seen of it before its end.
    std::uint64_t not_before_ns = 0;
    std::uint64_t running_from_ns = never;
    std::uint64_t running_until_ns = 0;

    bool has_ended = false;
    std::atomic<std::int64_t> offset_ns{no_offset};
    std::atomic<std::uint64_t> noticed_ns{never};  // its end, on the host's clock
};
using SampledLaunches = std::vector<std::shared_ptr<SampledLaunch>>;

struct Sample : RawSample {
    bool is_in_kernel() const { return image != nullptr && !image->kernel.empty(); }

    std::shared_ptr<const Image> image;
    SampledLaunches owners;  // several if they cannot be told apart
};

// One thread at a time may use it.
class SampleLedger {
  public:
    // With this many samples in doubt, it stops waiting to learn more.
    static constexpr std::size_t most_undecided = 1 << 16;

    // Outside kernels' own code, workers may be copying or compiling for any other command. Once
    // commands can overlap, samples there are nobody's.
    void expect_overlaps() { has_overlaps_ = true; }

    std::size_t size() const { return samples_.size(); }

    void add(std::vector<Sample> samples);

    // Every sample up to its end must have been added.
    void conclude(const std::shared_ptr<SampledLaunch>& launch, std::uint64_t start_ns,
                  std::uint64_t end_ns);

    // Takes out, in order, the samples whose owners are known, and drops those that have none. Each
    // launch that may have started by `horizon_ns` must be concluded, or be one of `started`.
    std::vector<Sample> take_decided(std::uint64_t horizon_ns, const SampledLaunches& started);

  private:
    bool has_code_of(const SampledLaunch& launch, const Sample& sample) const;
    bool decide(Sample& sample, const SampledLaunches& started, bool must_decide) const;

    std::vector<Sample> samples_;  // by time
    std::size_t undecided_count_ = 0;
    bool has_overlaps_ = false;
};

}  // namespace warpwave::opencl
