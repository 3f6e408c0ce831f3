#include "backends/oclgrind/listing.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

namespace warpwave::simulation {
namespace {

using trace::Class;

constexpr unsigned constant_address_space = 2;  // in SPIR

bool is_pointer(const llvm::Value* value) { return value->getType()->isPointerTy(); }

bool is_floating(const llvm::Value* value) { return value->getType()->isFPOrFPVectorTy(); }

bool points_to_constants(const llvm::Value* value) {
    return is_pointer(value) &&
           value->getType()->getPointerAddressSpace() == constant_address_space;
}

// A built-in function runs as one instruction.
Class class_of_call(const llvm::CallInst& call) {
    const llvm::Function* const callee = call.getCalledFunction();
    if (callee == nullptr || !callee->isDeclaration()) return Class::call;
    if (call.isLifetimeStartOrEnd() || llvm::isa<llvm::DbgInfoIntrinsic>(call)) return Class::other;
    if (std::any_of(call.arg_begin(), call.arg_end(), is_pointer)) return Class::memory;
    return is_floating(&call) ? Class::floating : Class::call;
}

Class classify(const llvm::Instruction& instruction) {
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
        return class_of_call(*call);
    }
    if (instruction.isTerminator()) return Class::branch;
    if (instruction.mayReadOrWriteMemory()) return Class::memory;
    if (instruction.isBinaryOp() || instruction.isUnaryOp() ||
        llvm::isa<llvm::CmpInst, llvm::GetElementPtrInst>(instruction)) {
        return is_floating(instruction.getOperand(0)) ? Class::floating : Class::integer;
    }
    return Class::other;
}

// LLVM's own would grow our string with the program's operator new.
class TextStream final : public llvm::raw_ostream {
  public:
    TextStream() : raw_ostream(true) {}

    std::string text;

  private:
    void write_impl(const char* bytes, std::size_t size) override { text.append(bytes, size); }
    std::uint64_t current_pos() const override { return text.size(); }
};

// One line, without the numbers of metadata and attributes, which mean nothing by themselves.
std::string text_of(const llvm::Instruction& instruction, llvm::ModuleSlotTracker& names) {
    TextStream stream;
    instruction.print(stream, names);
    std::string text;
    for (const char letter : stream.text.substr(0, stream.text.find(", !"))) {
        const bool is_blank = letter == ' ' || letter == '\n';
        if (is_blank && (text.empty() || text.back() == ' ')) continue;
        text += is_blank ? ' ' : letter;
    }
    const std::size_t last_word = text.rfind(' ');
    if (last_word != std::string::npos && text[last_word + 1] == '#') text.resize(last_word);
    return text;
}

}  // namespace

Listing::Listing(const llvm::Function& kernel)
    : names_(std::make_unique<llvm::ModuleSlotTracker>(kernel.getParent(), false)) {
    for (const llvm::Function& function : *kernel.getParent()) {
        for (const llvm::BasicBlock& block : function) {
            for (const llvm::Instruction& each : block) {
                offsets_.emplace(&each, entries_.size());
                entries_.push_back(
                    {&each, classify(each),
                     std::any_of(each.op_begin(), each.op_end(), points_to_constants)});
            }
        }
    }
}

Listing::~Listing() = default;

records::Instruction Listing::describe(std::size_t offset) const {
    const llvm::Instruction& instruction = *entries_[offset].instruction;
    records::Instruction described{.offset = offset,
                                   .function = instruction.getFunction()->getName().str(),
                                   .text = text_of(instruction, *names_)};
    const llvm::DILocation* const place = instruction.getDebugLoc().get();
    if (place == nullptr || place->getLine() == 0) return described;
    described.file = place->getFilename().str();
    described.line = place->getLine();
    // That of the line, which may have been inlined.
    if (const llvm::DISubprogram* const function = place->getScope()->getSubprogram()) {
        described.function = function->getName().str();
    }
    return described;
}

std::vector<records::Instruction> Listing::instructions(CodeObjectId id) const noexcept {
    try {
        std::vector<records::Instruction> all;
        for (std::size_t offset = 0; offset < size(); ++offset) {
            all.emplace_back(describe(offset)).object = id;
        }
        return all;
    } catch (const std::bad_alloc&) {
        return {};
    }
}

}  // namespace warpwave::simulation
