#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <list>

#include "backends/opencl/tap.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/file.hpp"

namespace warpwave::opencl {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);
constexpr std::size_t sample_bytes = sizeof(perf_event_header) + 2 * word_bytes;

// Thread 0 is the calling one.
File open_clock(pid_t thread, std::uint64_t interval_ns) {
    constexpr int any_processor = -1;
    constexpr int no_group = -1;
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.sample_period = interval_ns;
    attributes.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME;
    attributes.exclude_kernel = 1;  // which needs no privilege
    attributes.exclude_hv = 1;
    attributes.use_clockid = 1;
    attributes.clockid = raw_clock;
    const auto descriptor = static_cast<int>(syscall(
        SYS_perf_event_open, &attributes, thread, any_processor, no_group, PERF_FLAG_FD_CLOEXEC));
    if (descriptor < 0) throw Error("perf_event_open failed (" + describe_errno(errno) + ")");
    return {descriptor, "perf"};
}

// The samples of one worker. The mapping keeps the event alive.
class Ring {
  public:
    Ring(const Worker& worker, std::uint32_t index, std::uint64_t interval_ns)
        : cpu_clock_(worker.cpu_clock), index_(index), interval_ns_(interval_ns) {
        constexpr std::size_t most_bytes = 256 << 10;
        const std::size_t for_two_seconds = 2000 * ns_per_ms / interval_ns * sample_bytes;
        const File event = open_clock(worker.thread, interval_ns);
        // Rings count as locked memory, of which other processes may have left little.
        size_bytes_ = std::max(std::bit_ceil(std::min(for_two_seconds, most_bytes)), page_bytes());
        while (!map(event)) {
            size_bytes_ /= 2;
            if (size_bytes_ >= page_bytes()) continue;
            throw Error("perf's buffers cannot be mapped (" + describe_errno(errno) +
                        "; see `ulimit -l`)");
        }
    }
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;
    ~Ring() { munmap(page_, page_bytes() + size_bytes_); }

    std::uint64_t read(std::vector<RawSample>& samples) {
        const std::uint64_t head =
            std::atomic_ref(page_->data_head).load(std::memory_order_acquire);
        const std::uint64_t tail = page_->data_tail;
        if (head == tail) return 0;
        std::uint64_t lost = 0;
        for (std::uint64_t place = tail; place < head;) place += parse(place, samples, lost);
        std::atomic_ref(page_->data_tail).store(head, std::memory_order_release);

        const std::uint64_t cpu_ns = read_clock_ns(cpu_clock_);
        const bool was_full = head - tail + 2 * sample_bytes > size_bytes_;
        if (was_full) lost += foresee_loss(cpu_ns, (head - tail) / sample_bytes);
        cpu_ns_ = cpu_ns;
        return lost;
    }

  private:
    static std::size_t page_bytes() { return getpagesize(); }

    bool map(const File& event) {
        void* const start = mmap(nullptr, page_bytes() + size_bytes_, PROT_READ | PROT_WRITE,
                                 MAP_SHARED, event.descriptor(), 0);
        page_ = static_cast<perf_event_mmap_page*>(start);
        return start != MAP_FAILED;
    }

    // Records wrap around, but never inside a word.
    std::uint64_t word_at(std::uint64_t place) const {
        const auto* words = reinterpret_cast<const std::uint64_t*>(page_);
        return words[(page_bytes() + place % size_bytes_) / word_bytes];
    }

    // Gives the record's size.
    std::size_t parse(std::uint64_t place, std::vector<RawSample>& samples, std::uint64_t& lost) {
        constexpr std::uint64_t longest_tick_ns = 10 * ns_per_ms;
        const auto header = std::bit_cast<perf_event_header>(word_at(place));
        const std::uint64_t first = word_at(place + word_bytes);
        const std::uint64_t second = word_at(place + 2 * word_bytes);
        if (header.type == PERF_RECORD_SAMPLE) {
            samples.push_back({.raw_ns = second, .address = first, .worker = index_});
        } else if (header.type == PERF_RECORD_LOST) {
            lost += second - std::min(second, std::exchange(foreseen_loss_, 0));
        } else if (header.type == PERF_RECORD_THROTTLE) {
            throttled_ns_ = first;
        } else if (header.type == PERF_RECORD_UNTHROTTLE) {
            // It ends at the next tick, unless the worker sleeps by then.
            lost += std::min(first - throttled_ns_, longest_tick_ns) / interval_ns_;
        }
        return std::max<std::size_t>(header.size, word_bytes);
    }

    // Linux tells of a loss only with the worker's next sample, and there may be none.
    std::uint64_t foresee_loss(std::uint64_t cpu_ns, std::uint64_t kept) {
        const std::uint64_t taken = (cpu_ns - std::min(cpu_ns_, cpu_ns)) / interval_ns_;
        foreseen_loss_ = taken - std::min(kept, taken);
        return foreseen_loss_;
    }

    const clockid_t cpu_clock_;
    const std::uint32_t index_;
    const std::uint64_t interval_ns_;
    perf_event_mmap_page* page_ = nullptr;
    std::size_t size_bytes_ = 0;  // after that page

    std::uint64_t cpu_ns_ = read_clock_ns(cpu_clock_);  // when samples were last read
    std::uint64_t foreseen_loss_ = 0;
    std::uint64_t throttled_ns_ = 0;
};

class PerfTap final : public Tap {
  public:
    PerfTap(const Workers& workers, std::uint64_t interval_ns)
        : workers_(workers.all), interval_ns_(interval_ns) {}

    void resume() override {
        for (auto index = static_cast<std::uint32_t>(rings_.size()); index < workers_.size();
             ++index) {
            rings_.emplace_back(workers_[index], index, interval_ns_);
        }
    }

    void pause() override { rings_.clear(); }

    std::uint64_t read(std::vector<RawSample>& samples) override {
        std::uint64_t lost = 0;
        for (Ring& ring : rings_) lost += ring.read(samples);
        return lost;
    }

    bool wakes_idle_workers() const override { return false; }

  private:
    const std::vector<Worker> workers_;
    const std::uint64_t interval_ns_;
    std::list<Ring> rings_;
};

}  // namespace

std::optional<std::string> why_not_perf() {
    const ErrnoGuard errno_guard;
    try {
        open_clock(0, 1000 * ns_per_ms);
        return std::nullopt;
    } catch (const Error& error) {
        return error.what();
    }
}

std::unique_ptr<Tap> make_perf_tap(const Workers& workers, std::uint64_t interval_ns) {
    auto tap = std::make_unique<PerfTap>(workers, interval_ns);
    tap->resume();  // to fail now if it is going to
    tap->pause();
    return tap;
}

}  // namespace warpwave::opencl
