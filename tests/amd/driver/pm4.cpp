#include "pm4.hpp"

#include <utility>

#include "support.hpp"

namespace stand_in {
namespace {

enum Opcode : uint32_t {
    atomic_swap = 0x1e,
    write_data = 0x37,
    wait_for_memory = 0x3c,
    copy_atomic_result = 0x40,
    dma_data = 0x50,
};

}  // namespace

void execute_pm4(Memory& memory, uint64_t address, uint32_t word_count) {
    uint64_t atomic_result = 0;
    for (uint32_t done = 0; done < word_count;) {
        const uint32_t* const words = &memory.at<uint32_t>(address + done * sizeof(uint32_t));
        const auto wide = [words](int first) {
            return uint64_t{words[first + 1]} << 32 | words[first];
        };
        if (words[0] >> 30 != 3) return;
        switch (words[0] >> 8 & 0xff) {
            case atomic_swap:
                atomic_result = std::exchange(memory.at<uint64_t>(wide(2)), wide(4));
                break;
            case copy_atomic_result:
                memory.at<uint64_t>(wide(4)) = atomic_result;
                break;
            case wait_for_memory:
                if (memory.at<uint32_t>(wide(2)) != words[4]) fault("endless wait on", wide(2));
                break;
            case dma_data:
                memory.copy(wide(4), wide(2), words[6] & 0x3ffffff);
                break;
            case write_data:
                memory.at<uint32_t>(wide(2)) = words[4];
                break;
            default:
                break;
        }
        done += (words[0] >> 16 & 0x3fff) + 2;
    }
}

}  // namespace stand_in
