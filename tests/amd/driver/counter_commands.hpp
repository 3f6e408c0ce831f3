#pragma once

#include <cstdint>

// What the double of aqlprofile writes, and the stand-in executes, in place of PM4 commands.

namespace stand_in {

// As aqlprofile numbers them.
enum class Block : uint32_t { grbm = 3, sq = 6, ta = 10, tcc = 12 };

constexpr uint32_t shader_engines = 2;

// What one counter register counts.
struct Selection {
    Block block;
    uint32_t instance;
    uint32_t engine;
    uint32_t event;
    uint32_t accumulation;
};

// A start is followed by a Selection for each register.
struct CounterCommand {
    static constexpr uint32_t own_mark = 0x7e57c0de;
    enum class Action : uint32_t { start, read, stop };

    uint32_t mark = own_mark;
    Action action{};
    uint64_t register_count = 0;
    uint64_t output_address = 0;
};

// AMD's packet that runs a buffer of commands.
struct CommandPacket {
    static constexpr uint16_t own_format = 1;

    uint16_t header;
    uint16_t format;
    uint32_t jump;
    uint64_t address;
    uint32_t word_count : 20;
};

}  // namespace stand_in
