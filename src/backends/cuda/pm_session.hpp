#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/cuda/metric_set.hpp"
#include "backends/cuda/sample_times.hpp"

namespace warpwave::cuda {

// PM sampling, enabled on one device for one program and interval. It needs no context. One thread
// at a time uses it, and it throws a counters::Refusal.
//
// The device writes records to a buffer, and CUPTI decodes them into an image of samples. A counter
// that is about to wrap is spilled into the sample in progress, so the image can be emptied only
// when it holds no such sample. When it is full, decoding stops at the next spill, and drops the
// samples before that.
class PmSession {
  public:
    PmSession(int device, std::shared_ptr<const counters::Program> program,
              std::uint64_t interval_ns);

    bool serves(const counters::Program& program, std::uint64_t interval_ns) const {
        return program_.get() == &program && interval_ns_ == interval_ns;
    }

    // Returns when the first sample has begun.
    void start();

    // Waits for the sample in progress to end. False if samples are missing at the end.
    bool stop(std::vector<counters::Sample>& samples);

    enum class Progress : std::uint8_t {
        caught_up,
        behind,
        overflowed,  // all that was in the buffer is lost, and the session is of no further use
    };
    Progress decode(std::vector<counters::Sample>& samples);

    // How long the next decode() can wait.
    std::uint64_t patience_ns() const;

    // After this long, a sample has ended that holds all that was done before.
    static std::uint64_t delay_ns(std::uint64_t interval_ns);

  private:
    struct Disabler {
        void operator()(CUpti_PmSampling_Object* object) const;
    };

    void allocate_image();
    void clear_image();
    void read_sample(std::size_t index, std::vector<counters::Sample>& samples);

    std::shared_ptr<const counters::Program> program_;
    std::uint64_t interval_ns_;
    std::unique_ptr<CUpti_PmSampling_Object, Disabler> object_;
    std::vector<std::uint8_t> image_;
    std::uint32_t capacity_ = 0;  // of the image, in samples
    std::size_t read_count_ = 0;
    SampleTimes times_;
    std::uint64_t started_ns_ = 0;
};

}  // namespace warpwave::cuda
