// A copy engine, with the commands that ROCr gives to one on gfx90a.

#include "queue.hpp"
#include "support.hpp"

namespace stand_in {
namespace {

enum class Operation : uint8_t {
    nothing = 0,
    copy = 1,
    fence = 5,
    trap = 6,
    poll = 8,
    atomic_add = 10,
    fill = 11,
    timestamp = 13,
    flush_caches = 17,
};

constexpr uint64_t linear_copy = 0;
constexpr uint64_t rectangle_copy = 4;

class Command {
  public:
    explicit Command(const uint32_t* words) : words_(words) {}

    uint32_t word(int index) const { return words_[index]; }
    uint64_t pair(int index) const { return words_[index] | uint64_t{words_[index + 1]} << 32; }
    uint64_t bits(int index, int first, int count) const {
        return words_[index] >> first & ((uint64_t{1} << count) - 1);
    }

  private:
    const uint32_t* words_;
};

// One side of a rectangle copy takes five words. Widths count elements, and are stored less one.
Window window_at(const Command& command, int first, uint64_t element_bytes) {
    const uint64_t row_pitch = (command.bits(first + 3, 13, 19) + 1) * element_bytes;
    const uint64_t slice_pitch = (command.bits(first + 4, 0, 28) + 1) * element_bytes;
    const uint64_t x = command.bits(first + 2, 0, 14);
    const uint64_t y = command.bits(first + 2, 16, 14);
    const uint64_t z = command.bits(first + 3, 0, 11);
    return {command.pair(first) + x * element_bytes + y * row_pitch + z * slice_pitch, row_pitch,
            slice_pitch};
}

class SdmaQueue final : public Queue {
  public:
    SdmaQueue(Memory& memory, Events& events, const kfd_ioctl_create_queue_args& request)
        : memory_(memory),
          events_(events),
          doorbell_(memory.doorbell(request.doorbell_offset)),
          read_bytes_(memory.at<uint64_t>(request.read_pointer_address)),
          ring_(&memory.at<uint32_t>(request.ring_base_address),
                request.ring_size / sizeof(uint32_t)) {}

    bool advance() override {
        const uint64_t written_bytes = load(doorbell_);
        if (written_bytes == silent_doorbell || read_bytes_ >= written_bytes) return false;
        const size_t words = run(Command(&ring_[read_bytes_ / sizeof(uint32_t) % ring_.size()]));
        store(read_bytes_, read_bytes_ + words * sizeof(uint32_t));
        return words != 0;
    }

  private:
    // Returns the command's length in words, or zero if it has to wait.
    size_t run(const Command& command) {
        switch (static_cast<Operation>(command.bits(0, 0, 8))) {
            case Operation::nothing:
                return 1;
            case Operation::copy:
                return copy(command);
            case Operation::fence:
                store(memory_.at<uint32_t>(command.pair(1)), command.word(3));
                return 4;
            case Operation::trap:
                events_.set(static_cast<uint32_t>(command.bits(1, 0, 28)));
                return 2;
            case Operation::poll:
                return is_met(command) ? 6 : 0;
            case Operation::atomic_add:
                __atomic_fetch_add(&memory_.at<uint64_t>(command.pair(1)), command.pair(3),
                                   __ATOMIC_ACQ_REL);
                return 8;
            case Operation::fill:
                fill(command);
                return 5;
            case Operation::timestamp:
                store(memory_.at<uint64_t>(command.pair(1)), gpu_ticks());
                return 3;
            case Operation::flush_caches:
                return 5;
        }
        fault("unknown SDMA command", command.word(0));
    }

    size_t copy(const Command& command) {
        const uint64_t shape = command.bits(0, 8, 8);
        if (shape == linear_copy) {
            memory_.copy(command.pair(5), command.pair(3), command.bits(1, 0, 30) + 1);
            return 7;
        }
        if (shape != rectangle_copy) fault("unknown SDMA copy", command.word(0));
        const uint64_t element_bytes = uint64_t{1} << command.bits(0, 29, 3);
        memory_.copy(window_at(command, 6, element_bytes), window_at(command, 1, element_bytes),
                     {.row_bytes = (command.bits(11, 0, 14) + 1) * element_bytes,
                      .rows = command.bits(11, 16, 14) + 1,
                      .slices = command.bits(12, 0, 11) + 1});
        return 13;
    }

    void fill(const Command& command) {
        const uint32_t pattern = command.word(3);
        memory_.fill(command.pair(1), (command.bits(4, 2, 20) + 1) * sizeof pattern,
                     std::as_bytes(std::span(&pattern, 1)));
    }

    // Polling a register is how a cache is flushed.
    bool is_met(const Command& poll) {
        const bool polls_memory = poll.bits(0, 31, 1) != 0;
        return !polls_memory ||
               (load(memory_.at<uint32_t>(poll.pair(1))) & poll.word(4)) == poll.word(3);
    }

    Memory& memory_;
    Events& events_;
    uint64_t& doorbell_;
    uint64_t& read_bytes_;
    std::span<const uint32_t> ring_;
};

}  // namespace

std::unique_ptr<Queue> make_sdma_queue(Memory& memory, Events& events,
                                       const kfd_ioctl_create_queue_args& request) {
    return std::make_unique<SdmaQueue>(memory, events, request);
}

}  // namespace stand_in
