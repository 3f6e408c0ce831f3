#include "blit_kernels.hpp"

#include <array>
#include <cstring>
#include <fstream>
#include <string>

#include "support.hpp"

namespace stand_in {
namespace {

constexpr std::string_view hip_prefix = "__amd_rocclr_";

template <class Arguments>
Arguments read(const std::byte* bytes) {
    Arguments arguments;
    std::memcpy(&arguments, bytes, sizeof arguments);
    return arguments;
}

// ROCr's three kernels have no names, but differ in how many registers they use. Each takes a list
// of addresses, at which its phases start and end.
void run_rocr_kernel(Memory& memory, uint64_t descriptor, const std::byte* bytes) {
    const uint32_t resources = memory.at<uint32_t>(descriptor + 48);
    const bool is_aligned_copy = (resources >> 6 & 0xf) == 3;
    const bool is_misaligned_copy = (resources & 0x3f) == 2;
    const auto address = [&](size_t index) { return read<uint64_t>(bytes + index * 8); };
    if (is_aligned_copy || is_misaligned_copy) {
        memory.copy(address(1), address(0), address(is_aligned_copy ? 8 : 4) - address(0));
    } else {
        memory.fill(address(0), address(2) - address(0), {bytes + 24, sizeof(uint32_t)});
    }
}

// HIP 6 changed the arguments of two kernels. The mappings show a library however it was loaded.
bool is_hip_5() {
    static const bool answer = [] {
        std::ifstream mappings("/proc/self/maps");
        for (std::string line; std::getline(mappings, line);) {
            if (line.find("/libamdhip64.so.5") != std::string::npos) return true;
        }
        return false;
    }();
    return answer;
}

struct OffsetCopy {
    uint64_t from, to, from_offset, to_offset, count;
    uint32_t last_or_unit_bytes;
};

void copy_buffer(Memory& memory, const std::byte* bytes) {
    if (is_hip_5()) {
        const auto copy = read<OffsetCopy>(bytes);
        // It copies words and then a remainder, or with a remainder of 8 only bytes.
        const uint64_t remainder = copy.last_or_unit_bytes;
        memory.copy(copy.to + copy.to_offset, copy.from + copy.from_offset,
                    remainder == 8 ? copy.count : (copy.count - 1) * sizeof(uint32_t) + remainder);
    } else {
        const auto [from, to, size] = read<std::array<uint64_t, 3>>(bytes);
        memory.copy(to, from, size);
    }
}

void copy_aligned_buffer(Memory& memory, const std::byte* bytes) {
    const auto copy = read<OffsetCopy>(bytes);
    const uint64_t unit = copy.last_or_unit_bytes;
    memory.copy(copy.to + copy.to_offset * unit, copy.from + copy.from_offset * unit,
                copy.count * unit);
}

void copy_rectangle(Memory& memory, const std::byte* bytes, bool is_aligned) {
    struct alignas(32) Side {
        uint64_t row_pitch, slice_pitch, offset;
    };
    struct Arguments {
        uint64_t from, to;
        Side from_side, to_side;
        uint64_t width, rows, slices, unit_bytes;
    };
    const auto copy = read<Arguments>(bytes);
    const uint64_t unit = is_aligned ? copy.unit_bytes : 1;
    const auto window = [&](uint64_t start, const Side& side) {
        return Window{start + side.offset * unit, side.row_pitch * unit, side.slice_pitch * unit};
    };
    memory.copy(window(copy.to, copy.to_side), window(copy.from, copy.from_side),
                {copy.width * unit, copy.rows, copy.slices});
}

// Of the four targets, for units of 1, 2, 4 and 8 bytes, one is given. A plain fill ends at
// `count`.
struct TypedFill {
    std::array<uint64_t, 4> targets;
    uint64_t pattern;
    uint32_t pattern_units;
    uint64_t offset_units, count, rows, pitch_units;
};

void fill_rows(Memory& memory, const TypedFill& fill, uint64_t row_units, uint64_t rows) {
    for (size_t shift = 0; shift < fill.targets.size(); ++shift) {
        if (fill.targets[shift] == 0) continue;
        const uint64_t pattern_bytes = uint64_t{fill.pattern_units} << shift;
        for (uint64_t row = 0; row < rows; ++row) {
            const uint64_t offset_units = fill.offset_units + row * fill.pitch_units;
            memory.fill(fill.targets[shift] + (offset_units << shift), row_units << shift,
                        {memory.bytes(fill.pattern, pattern_bytes), pattern_bytes});
        }
    }
}

void fill_buffer(Memory& memory, const std::byte* bytes) {
    if (is_hip_5()) {
        const auto fill = read<TypedFill>(bytes);
        fill_rows(memory, fill, fill.count * fill.pattern_units, 1);
        return;
    }
    struct Arguments {
        uint64_t start, pattern;
        uint32_t pattern_units, unit_bytes;
        uint64_t end;
    };
    const auto fill = read<Arguments>(bytes);
    const uint64_t pattern_bytes = uint64_t{fill.pattern_units} * fill.unit_bytes;
    memory.fill(fill.start, fill.end - fill.start,
                {memory.bytes(fill.pattern, pattern_bytes), pattern_bytes});
}

}  // namespace

bool is_blit_kernel(std::string_view name) { return name.empty() || name.starts_with(hip_prefix); }

void run_blit_kernel(Memory& memory, std::string_view name, uint64_t descriptor,
                     const std::byte* arguments) {
    if (name.empty()) return run_rocr_kernel(memory, descriptor, arguments);
    name.remove_prefix(hip_prefix.size());
    if (name == "copyBuffer") return copy_buffer(memory, arguments);
    if (name == "copyBufferAligned") return copy_aligned_buffer(memory, arguments);
    if (name == "copyBufferRect") return copy_rectangle(memory, arguments, false);
    if (name == "copyBufferRectAligned") return copy_rectangle(memory, arguments, true);
    if (name == "fillBufferAligned") return fill_buffer(memory, arguments);
    if (name == "fillBufferAligned2D") {
        const auto fill = read<TypedFill>(arguments);
        return fill_rows(memory, fill, fill.count, fill.rows);
    }
    // These prepare what only device code would use.
    if (name != "initHeap" && name != "gwsInit")
        fault(("cannot run HIP's " + std::string(name) + " at").c_str(), descriptor);
}

}  // namespace stand_in
