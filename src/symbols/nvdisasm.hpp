#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "symbols/image.hpp"
#include "symbols/position.hpp"

// NVIDIA's disassembler, which exists only as a program.
namespace warpwave::symbols {

struct ListedInstruction {
    std::string text;
    Position position;
};

// On PATH or in a CUDA toolkit. Empty if there is none.
std::string find_nvdisasm();

// Runs it on the functions that hold the addresses, which must be sorted, and gives one result for
// each address. `file` has the image's bytes. Throws an Error if it fails or its time runs out.
std::vector<ListedInstruction> run_nvdisasm(const std::string& program, const File& file,
                                            const Image& image,
                                            std::span<const std::uint64_t> addresses,
                                            std::uint64_t time_limit_ns);

// Likewise, from what it has printed.
std::vector<ListedInstruction> read_listing(std::string_view listing, const Image& image,
                                            std::span<const std::uint64_t> addresses);

}  // namespace warpwave::symbols
