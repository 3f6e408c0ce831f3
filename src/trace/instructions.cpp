#include "trace/instructions.hpp"

namespace warpwave::trace {

std::uint32_t InstructionTable::index_of(const std::string& name) {
    const auto [known, is_new] = indices_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return known->second;
}

void InstructionTable::add(const records::Instruction& instruction) {
    Entry& entry = entries_[{instruction.object, instruction.offset}];
    if (!instruction.function.empty()) entry.function = index_of(instruction.function);
    if (!instruction.text.empty()) entry.text = index_of(instruction.text);
    if (instruction.line == 0) return;
    entry.file = index_of(instruction.file);
    entry.line = instruction.line;
}

InstructionTable::Facts InstructionTable::at(CodeObjectId object, std::uint64_t offset) const {
    const auto found = entries_.find({object, offset});
    if (found == entries_.end()) return {};
    const Entry& entry = found->second;
    return {names_[entry.function], names_[entry.text], names_[entry.file], entry.line};
}

void InstructionTable::for_each(
    const std::function<void(const records::Instruction&)>& visit) const {
    for (const auto& [place, entry] : entries_) {
        visit({place.first, place.second, names_[entry.function], names_[entry.text],
               names_[entry.file], entry.line});
    }
}

}  // namespace warpwave::trace
