#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "symbols/image.hpp"

// Each gives one text for each address, which is empty where no instruction starts. They throw an
// Error if their library does not know the architecture.
namespace warpwave::symbols {

// For x86-64 and AArch64. The first call of has_llvm() loads the library.
bool has_llvm();
std::vector<std::string> disassemble_host(const Image& image,
                                          std::span<const std::uint64_t> addresses);

// For AMD's GPUs, likewise.
bool has_comgr();
std::vector<std::string> disassemble_amd(const Image& image,
                                         std::span<const std::uint64_t> addresses);

// With single blanks between its words.
std::string tidy_instruction(std::string_view text);

}  // namespace warpwave::symbols
