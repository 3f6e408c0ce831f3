#pragma once

#include <limits>
#include <vector>

#include "base/varint.hpp"
#include "records/thread_trace.hpp"

// What the writer and the reader of a thread trace agree on.
namespace warpwave::records::thread_trace {

constexpr std::string_view start_mark = "\xffWWTRACE";
constexpr char version = 1;
constexpr std::string_view end_mark = "\xffWWTREND";

// A byte below `first_access_token` stands for 1 to 64 predicted instructions, and one from there
// up to the others for 0 to 63 of them and then a predicted access.
constexpr unsigned longest_run = 64;
constexpr unsigned first_access_token = longest_run;

enum class Token : std::uint8_t {
    new_instruction = 2 * longest_run,
    other_instruction,
    new_access,
    moved_access,
    barrier,
    finish,
    other_work_item,
    group_copy,
    end,
};

// Which names a new instruction does not share with the one defined before it.
constexpr unsigned has_function = 1;
constexpr unsigned has_file = 2;

// 32-bit FNV-1a, low byte first.
inline std::array<char, 4> checksum_of(std::string_view bytes) {
    std::uint32_t hash = 2'166'136'261;
    for (const char byte : bytes) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 16'777'619;
    const auto part = [hash](unsigned shift) { return static_cast<char>(hash >> shift); };
    return {part(0), part(8), part(16), part(24)};
}

inline Triple group_counts(const Launch& launch) {
    const auto along = [&](int axis) { return (launch.grid[axis] - 1) / launch.group[axis] + 1; };
    return {along(0), along(1), along(2)};
}

// Guesses that an instruction is followed by the one that followed it last time, and that its
// accesses keep their stride. Instructions are numbered in the order of their first execution.
class Predictor {
  public:
    static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

    struct Stream {
        Access last;
        std::uint64_t stride = 0;
        std::uint64_t last_step = 0;

        Access expected() const {
            return {last.operation, last.space, last.address + stride, last.size_bytes};
        }
    };

    std::size_t instruction_count() const { return sites_.size() - 1; }
    std::size_t add_instruction() {
        sites_.emplace_back();
        return instruction_count() - 1;
    }

    std::size_t expected_instruction() const { return sites_[latest_].successor; }
    void learn_instruction(std::size_t instruction) {
        sites_[latest_].successor = instruction;
        latest_ = accessing_ = instruction + 1;
        access_count_ = 0;
    }

    void begin_group_copy() { accessing_ = access_count_ = 0; }

    // A copy loads and stores by turns.
    const Stream& stream() const { return sites_[accessing_].streams[access_count_ % 2]; }

    // One odd step, as at the end of a row, leaves the stride alone.
    void learn_access(const Access& access) {
        Stream& learning = sites_[accessing_].streams[access_count_++ % 2];
        const std::uint64_t step = access.address - learning.last.address;
        if (step == learning.last_step) learning.stride = step;
        learning.last_step = step;
        learning.last = access;
    }

  private:
    struct Site {
        std::size_t successor = none;
        std::array<Stream, 2> streams;
    };

    std::vector<Site> sites_{1};  // the first stands for the start, and for groups' copies
    std::size_t latest_ = 0;
    std::size_t accessing_ = 0;
    std::size_t access_count_ = 0;
};

}  // namespace warpwave::records::thread_trace
