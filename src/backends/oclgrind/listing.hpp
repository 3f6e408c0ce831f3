#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "backends/oclgrind/plugin.hpp"

namespace llvm {
class Function;
class Instruction;
class ModuleSlotTracker;
}  // namespace llvm

namespace warpwave::simulation {

// The instructions of a kernel's whole program. The offset of each is its place among them.
class Listing final : public Code {
  public:
    explicit Listing(const llvm::Function& kernel);
    Listing(const Listing&) = delete;
    Listing& operator=(const Listing&) = delete;
    ~Listing();

    std::size_t size() const { return entries_.size(); }

    // It is quickest if the guess is right.
    std::size_t offset_of(const llvm::Instruction* instruction, std::size_t guess) const {
        const bool is_right = guess < size() && entries_[guess].instruction == instruction;
        return is_right ? guess : offsets_.at(instruction);
    }

    trace::Class class_of(std::size_t offset) const { return entries_[offset].kind; }

    // Oclgrind keeps constant memory in its global memory, and reports loads from it as such.
    bool loads_constants(std::size_t offset) const { return entries_[offset].loads_constants; }

    // For one thread at a time.
    records::Instruction describe(std::size_t offset) const;

    std::vector<records::Instruction> instructions(CodeObjectId id) const noexcept override;

  private:
    struct Entry {
        const llvm::Instruction* instruction;
        trace::Class kind;
        bool loads_constants;
    };

    std::vector<Entry> entries_;
    std::unordered_map<const llvm::Instruction*, std::size_t> offsets_;
    std::unique_ptr<llvm::ModuleSlotTracker> names_;
};

}  // namespace warpwave::simulation
