#include "symbols/nvdisasm.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "symbols/child.hpp"
#include "symbols/disassembler.hpp"

namespace warpwave::symbols {
namespace {

constexpr auto npos = std::string_view::npos;

bool take_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

// Gives what comes before the mark, and leaves what comes after it.
std::string_view take_until(std::string_view& text, std::string_view mark) {
    const std::string_view taken = text.substr(0, text.find(mark));
    text.remove_prefix(std::min(text.size(), taken.size() + mark.size()));
    return taken;
}

template <typename Number>
Number leading_number(std::string_view text, int base) {
    Number value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value, base);
    return value;
}

// The lines that matter look like these:
//         .section .text.scale,"ax",@progbits
//     .L_x_4:
//         //## File "/src/twice.cuh", line 2 inlined at "/src/scale.cu", line 7
//         //## File "/src/scale.cu", line 7
//         /*0150*/   @P0 BRA `(.L_x_4) ;
class ListingReader {
  public:
    ListingReader(const Image& image, std::span<const std::uint64_t> addresses)
        : image_(image), addresses_(addresses), found_(addresses.size()) {}

    void read_line(std::string_view line) {
        line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
        if (take_prefix(line, "/*")) return read_instruction(line);
        if (take_prefix(line, "//## File ")) return read_positions(line);
        if (take_prefix(line, ".section\t") || take_prefix(line, ".section ")) {
            section_ = image_.section(tidy_section_name(take_until(line, ",\"")));
            new_labels_.clear();
        } else if (line.starts_with(".L") && line.ends_with(':')) {
            new_labels_.push_back(take_until(line, ":"));
        } else if (line.ends_with(':')) {
            positions_.clear();  // a function begins, and may have no lines
        }
    }

    std::vector<ListedInstruction> finish() {
        for (ListedInstruction& instruction : found_) replace_label(instruction.text);
        return std::move(found_);
    }

  private:
    static std::string_view tidy_section_name(std::string_view name) {
        return name.substr(std::min(name.size(), name.find_first_not_of(" \t")));
    }

    void read_positions(std::string_view line) {
        if (!awaits_caller_) positions_.clear();
        awaits_caller_ = line.find(" inlined at \"") != npos;
        for (take_until(line, "\""); !line.empty(); take_until(line, "\"")) {
            const std::string_view file = take_until(line, "\", line ");
            positions_.push_back({std::string(file), leading_number<std::uint32_t>(line, 10)});
        }
    }

    void read_instruction(std::string_view line) {
        awaits_caller_ = false;
        const auto offset = leading_number<std::uint64_t>(take_until(line, "*/"), 16);
        for (const std::string_view label : new_labels_) labels_[label] = offset;
        new_labels_.clear();
        if (section_ == nullptr || offset >= section_->sh_size) return;
        const auto wanted = std::ranges::lower_bound(addresses_, section_->sh_addr + offset);
        if (wanted == addresses_.end() || *wanted != section_->sh_addr + offset) return;
        found_[wanted - addresses_.begin()] = {tidy_instruction(take_until(line, ";")),
                                               users_position(positions_)};
    }

    // A label means nothing without the rest of the listing.
    void replace_label(std::string& text) const {
        const std::size_t start = text.find("`(");
        const std::size_t end = text.find(')', start);
        if (end == npos) return;
        const auto label = labels_.find(std::string_view(text).substr(start + 2, end - start - 2));
        if (label == labels_.end()) return;
        text.replace(start, end + 1 - start, fmt::format("{:#x}", label->second));
    }

    const Image& image_;
    std::span<const std::uint64_t> addresses_;
    std::vector<ListedInstruction> found_;
    const Elf64_Shdr* section_ = nullptr;
    std::vector<Position> positions_;
    bool awaits_caller_ = false;
    std::vector<std::string_view> new_labels_;
    std::map<std::string_view, std::uint64_t> labels_;
};

[[noreturn]] void execute(std::vector<std::string> words, const File& input, const File& output) {
    dup2(input.descriptor(), STDIN_FILENO);
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(output.descriptor(), STDERR_FILENO);
    unsetenv("LD_PRELOAD");  // it names what was meant for the profiled program
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execv(arguments.front(), arguments.data());
    output.write(describe_errno(errno));
    _exit(1);
}

std::string last_line(std::string_view text) {
    text = text.substr(0, text.find_last_not_of('\n') + 1);
    return tidy_instruction(text.substr(text.rfind('\n') + 1, 200));
}

}  // namespace

std::string find_nvdisasm() {
    std::vector<std::string> folders = split(environment_variable("PATH"), ':');
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
        const std::string toolkit = environment_variable(variable);
        if (!toolkit.empty()) folders.push_back(toolkit + "/bin");
    }
    folders.insert(folders.end(), {"/usr/local/cuda/bin", "/opt/cuda/bin"});
    for (const std::string& folder : folders) {
        std::string path = folder + "/nvdisasm";
        std::error_code ignored;
        if (std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) {
            return path;
        }
    }
    return "";
}

std::vector<ListedInstruction> run_nvdisasm(const std::string& program, const File& file,
                                            const Image& image,
                                            std::span<const std::uint64_t> addresses,
                                            std::uint64_t time_limit_ns) {
    std::set<std::uint64_t> symbols;
    for (const std::uint64_t address : addresses) {
        if (const auto* function = image.function_at(address))
            symbols.insert(function->symbol_index);
    }
    if (symbols.empty()) return std::vector<ListedInstruction>(addresses.size());
    const std::vector<std::string> words{
        program,          "--print-code",          "--print-line-info-inline",
        "--no-dataflow",  "--cuda-function-index", fmt::format("{}", fmt::join(symbols, ",")),
        "/proc/self/fd/0"};
    Child child([&](const File& output) { execute(words, file, output); }, time_limit_ns);
    child.wait();
    if (child.was_stopped()) {
        throw Error(fmt::format("nvdisasm took more than {} s", time_limit_ns / ns_per_ms / 1000));
    }
    if (child.has_failed()) throw Error(program + " failed: " + last_line(child.output()));
    return read_listing(child.output(), image, addresses);
}

std::vector<ListedInstruction> read_listing(std::string_view listing, const Image& image,
                                            std::span<const std::uint64_t> addresses) {
    ListingReader reader(image, addresses);
    while (!listing.empty()) reader.read_line(take_until(listing, "\n"));
    return reader.finish();
}

}  // namespace warpwave::symbols
