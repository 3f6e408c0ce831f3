#include "symbols/disassembler.hpp"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "base/error.hpp"
#include "base/process.hpp"
#include "symbols/library.hpp"

namespace warpwave::symbols {
namespace {

std::vector<std::string> llvm_names() {
    constexpr int oldest = 11;
    constexpr int newest = 40;
    std::vector<std::string> names;
    for (int version = newest; version >= oldest; --version) {
        names.push_back(fmt::format("libLLVM.so.{}.1", version));
        names.push_back(fmt::format("libLLVM-{}.so.1", version));
        names.push_back(fmt::format("libLLVM-{}.so", version));
    }
    const std::string conda = environment_variable("CONDA_PREFIX");
    for (int version = newest; version >= oldest && !conda.empty(); --version) {
        names.push_back(fmt::format("{}/lib/libLLVM-{}.so", conda, version));
    }
    return names;
}

// llvm-c/Disassembler.h, which is the same in every version.
struct Llvm : Library {
    Llvm() : Library(llvm_names()) {}

    using NameAddress = const char*(void*, std::uint64_t, std::uint64_t*, std::uint64_t,
                                    const char**);
    using Create = void*(const char* triple, const char* processor, const char* features, void*,
                         int, void*, NameAddress*);
    using Disassemble = std::size_t(void* context, const char* bytes, std::uint64_t size,
                                    std::uint64_t address, char* text, std::size_t text_size);

    Create* create = need<Create>("LLVMCreateDisasmCPUFeatures");
    Disassemble* disassemble = need<Disassemble>("LLVMDisasmInstruction");
    void (*dispose)(void*) = need<void(void*)>("LLVMDisasmDispose");
};

const Llvm& llvm() {
    static const Llvm loaded;
    return loaded;
}

// LLVM is given addresses from the start of the function, as a summary shows them.
struct HostFunction {
    const Image& image;
    const Image::Function* function = nullptr;
    std::string target_name;

    std::uint64_t start() const { return function != nullptr ? function->address : 0; }

    // LLVM prints this for a branch that leaves the function.
    static const char* name_target(void* context, std::uint64_t target, std::uint64_t* kind,
                                   std::uint64_t /*address*/, const char** comment) {
        constexpr std::uint64_t branch = 1;
        auto& self = *static_cast<HostFunction*>(context);
        *comment = nullptr;
        const std::uint64_t address = self.start() + target;
        const Image::Function* const other = self.image.function_at(address);
        if (std::exchange(*kind, 0) != branch || other == self.function) return nullptr;
        self.target_name = other != nullptr && other->address == address
                               ? std::string(other->symbol)
                               : fmt::format("address_{:x}", address);
        return self.target_name.empty() ? nullptr : self.target_name.c_str();
    }
};

void* create_llvm_context(HostFunction& current) {
    const std::uint16_t machine = current.image.machine();
    if (machine != EM_X86_64 && machine != EM_AARCH64) {
        throw Error("only code for x86-64 and AArch64 is disassembled");
    }
    const bool is_x86 = machine == EM_X86_64;
    const char* const target = is_x86 ? "X86" : "AArch64";
    for (const char* part : {"TargetInfo", "TargetMC", "Disassembler"}) {
        const std::string name = fmt::format("LLVMInitialize{}{}", target, part);
        if (auto* const initialize = llvm().find<void()>(name.c_str())) initialize();
    }
    void* const context =
        llvm().create(is_x86 ? "x86_64-linux-gnu" : "aarch64-linux-gnu", "", is_x86 ? "" : "+all",
                      &current, 0, nullptr, HostFunction::name_target);
    if (context == nullptr) throw Error(fmt::format("this libLLVM was built without {}", target));
    return context;
}

std::vector<std::string> comgr_names() {
    const std::string rocm = environment_variable("ROCM_PATH");
    std::vector<std::string> folders{"", "/opt/rocm/lib/"};
    if (!rocm.empty()) folders.insert(folders.begin(), rocm + "/lib/");
    std::vector<std::string> names;
    for (const std::string& folder : folders) {
        for (const char* version : {".3", ".2", ""}) {
            names.push_back(folder + "libamd_comgr.so" + version);
        }
    }
    return names;
}

// amd_comgr.h. Each function gives 0 for success.
struct Comgr : Library {
    Comgr() : Library(comgr_names()) {}

    using Handle = std::uint64_t;
    using Read = std::uint64_t(std::uint64_t address, char* to, std::uint64_t size, void* data);
    using TakeText = void(const char* text, void* data);
    using TakeTarget = void(std::uint64_t address, void* data);
    using Create = int(const char* target, Read*, TakeText*, TakeTarget*, Handle*);
    using Disassemble = int(Handle, std::uint64_t address, void* data, std::uint64_t* size);

    Create* create = need<Create>("amd_comgr_create_disassembly_info");
    Disassemble* disassemble = need<Disassemble>("amd_comgr_disassemble_instruction");
    int (*destroy)(Handle) = need<int(Handle)>("amd_comgr_destroy_disassembly_info");
};

const Comgr& comgr() {
    static const Comgr loaded;
    return loaded;
}

struct AmdInstruction {
    const Image& image;
    std::string text;

    static std::uint64_t read(std::uint64_t address, char* to, std::uint64_t size, void* self) {
        return static_cast<AmdInstruction*>(self)->image.code_at(address).copy(to, size);
    }
    static void take_text(const char* text, void* self) {
        static_cast<AmdInstruction*>(self)->text = tidy_instruction(text);
    }
    static void take_target(std::uint64_t /*address*/, void* /*self*/) {}
};

// The metadata names it from version 4 of the format on.
std::string amd_target(const Image& image) {
    const std::string_view notes = image.contents(".note");
    const std::size_t start = notes.find("amdgcn-amd-amdhsa--");
    if (start == std::string_view::npos) throw Error("it does not say which GPU it is for");
    const std::size_t end = notes.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-", start);
    return std::string(notes.substr(start, std::min<std::size_t>(end - start, 64)));
}

}  // namespace

bool has_llvm() { return llvm().has_all(); }

bool has_comgr() { return comgr().has_all(); }

std::vector<std::string> disassemble_host(const Image& image,
                                          std::span<const std::uint64_t> addresses) {
    HostFunction current{image};
    const std::unique_ptr<void, void (*)(void*)> context(create_llvm_context(current),
                                                         llvm().dispose);
    std::vector<std::string> texts;
    for (const std::uint64_t address : addresses) {
        const std::string_view code = image.code_at(address);
        current.function = image.function_at(address);
        char text[256];
        const bool is_valid =
            !code.empty() && llvm().disassemble(context.get(), code.data(), code.size(),
                                                address - current.start(), text, sizeof text) > 0;
        texts.push_back(is_valid ? tidy_instruction(text) : "");
    }
    return texts;
}

std::vector<std::string> disassemble_amd(const Image& image,
                                         std::span<const std::uint64_t> addresses) {
    const std::string target = amd_target(image);
    Comgr::Handle handle = 0;
    if (comgr().create(target.c_str(), AmdInstruction::read, AmdInstruction::take_text,
                       AmdInstruction::take_target, &handle) != 0) {
        throw Error("this libamd_comgr does not know " + target);
    }
    std::vector<std::string> texts;
    for (const std::uint64_t address : addresses) {
        AmdInstruction instruction{image};
        std::uint64_t size_bytes = 0;
        const bool is_valid = !image.code_at(address).empty() &&
                              comgr().disassemble(handle, address, &instruction, &size_bytes) == 0;
        texts.push_back(is_valid ? instruction.text : "");
    }
    comgr().destroy(handle);
    return texts;
}

std::string tidy_instruction(std::string_view text) {
    constexpr std::size_t longest_bytes = 1024;
    std::string tidy;
    for (const char letter : text.substr(0, longest_bytes)) {
        const bool is_blank = letter == ' ' || letter == '\t' || letter == '\n';
        if (!is_blank || (!tidy.empty() && tidy.back() != ' ')) tidy += is_blank ? ' ' : letter;
    }
    if (tidy.ends_with(' ')) tidy.pop_back();
    return tidy;
}

}  // namespace warpwave::symbols
