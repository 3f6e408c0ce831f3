#include "symbols/object_resolver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "base/file.hpp"
#include "records/fields.hpp"
#include "symbols/child.hpp"
#include "symbols/disassembler.hpp"
#include "symbols/dwarf_lines.hpp"
#include "symbols/nvdisasm.hpp"
#include "symbols/source_files.hpp"

namespace warpwave::symbols {
namespace {

using records::Attachment;
using Format = records::Code::Format;

// PoCL compiles a copy of the program's text.
bool is_pocl_copy(std::string_view path) {
    return file_name(path).starts_with("tempfile") && path.ends_with(".cl");
}

class ObjectResolver {
  public:
    ObjectResolver(const Task& task, trace::Reader& reader, const Define& define)
        : task_(task),
          reader_(reader),
          define_(define),
          attached_(reader.files().names(Attachment::Kind::source, number(task.code.id))) {
        for (const std::uint64_t offset : task.offsets) {
            const auto known = reader.catalog().instructions.at(task.code.id, offset);
            positions_.push_back({std::string(known.file), known.line});
        }
    }

    void run() {
        if (task_.code.format != Format::listed) attempt([this] { load_image(); });
        if (image_) {
            attempt([this] { find_functions(); });
            if (task_.finds_lines) attempt([this] { find_lines(); });
            if (task_.finds_text) attempt([this] { find_text(); });
        }
        if (task_.reads_sources) store_sources();
        define_(attachment_of(task_.code.id, resolution_));
    }

  private:
    void attempt(const std::function<void()>& step) {
        try {
            step();
        } catch (const Error& error) {
            define_(warning_on(task_.code, error.what()));
        }
    }

    void load_image() {
        constexpr std::uint64_t most_image_bytes = std::uint64_t{1} << 30;
        if (task_.code.format > Format::cubin) throw Error("its format needs a newer warpwave");
        const trace::StoredFile* const stored =
            reader_.files().find(Attachment::Kind::image, number(task_.code.id));
        if (stored == nullptr) return;
        if (stored->size_bytes > most_image_bytes) throw Error("it is larger than 1 GiB");
        if (!stored->is_whole()) throw Error("a part of it is not in the trace");
        reader_.files().read(*stored, [this](std::string_view piece) { file_.write(piece); });

        if (task_.code.format != Format::cubin) first_address_ = task_.code.first_address;
        for (const std::uint64_t offset : task_.offsets) {
            addresses_.push_back(first_address_ + std::min(offset, ~first_address_));
        }
        image_.emplace(file_.contents(), task_.code.format);
    }

    records::Instruction instruction(std::size_t index) const {
        return {task_.code.id, task_.offsets[index]};
    }

    void find_functions() {
        const Image::Function* previous = nullptr;
        std::string name;
        for (std::size_t index = 0; index < addresses_.size(); ++index) {
            const Image::Function* const function = image_->function_at(addresses_[index]);
            if (function == nullptr) continue;
            if (function != std::exchange(previous, function)) {
                name = image_->name_of(*function);
                resolution_.function_offsets.emplace(name, function->address - first_address_);
            }
            records::Instruction named = instruction(index);
            named.function = name;
            define_(named);
        }
    }

    std::string source_name(const std::string& path) const {
        if (attached_.size() == 1 && is_pocl_copy(path)) return attached_.front();
        const auto is_it = [&](const std::string& name) { return path.ends_with("/" + name); };
        const auto found = std::ranges::find_if(attached_, is_it);
        return found != attached_.end() ? *found : path.substr(0, PATH_MAX);
    }

    void define_at(std::size_t index, const Position& position, std::string text = {}) {
        records::Instruction found = instruction(index);
        found.text = std::move(text);
        if (position.line != 0) {
            found.file = source_name(position.file);
            found.line = position.line;
            positions_[index] = {found.file, found.line};
        }
        if (found.line != 0 || !found.text.empty()) define_(found);
    }

    void find_lines() {
        if (image_->contents(".debug_line").empty()) return;
        if (image_->is_cubin() && task_.finds_text && !task_.nvdisasm.empty()) return;
        find_lines_with_libdw();
    }

    void find_lines_with_libdw() {
        resolution_.lacks_lines = !has_libdw();
        if (resolution_.lacks_lines) return;
        const auto positions = find_positions(*image_, addresses_);
        for (std::size_t index = 0; index < positions.size(); ++index) {
            define_at(index, users_position(positions[index]));
        }
    }

    void find_text() {
        if (image_->is_cubin()) return ask_nvdisasm();
        const bool is_host = task_.code.format == Format::host_elf;
        resolution_.lacks_text = is_host ? !has_llvm() : !has_comgr();
        if (resolution_.lacks_text) return;
        std::vector<std::string> texts =
            (is_host ? disassemble_host : disassemble_amd)(*image_, addresses_);
        for (std::size_t index = 0; index < texts.size(); ++index) {
            define_at(index, {}, std::move(texts[index]));
        }
    }

    void ask_nvdisasm() {
        resolution_.lacks_text = task_.nvdisasm.empty();
        if (resolution_.lacks_text) return;
        try {
            std::vector<ListedInstruction> listed =
                run_nvdisasm(task_.nvdisasm, file_, *image_, addresses_, task_.nvdisasm_limit_ns);
            for (std::size_t index = 0; index < listed.size(); ++index) {
                define_at(index, listed[index].position, std::move(listed[index].text));
            }
        } catch (const Error& error) {
            define_(warning_on(task_.code, error.what()));
            if (!image_->contents(".debug_line").empty()) find_lines_with_libdw();
        }
    }

    void store_sources() {
        std::map<std::string, std::uint32_t> last_lines;
        for (const auto& [file, line] : positions_) {
            if (line != 0) last_lines[file] = std::max(last_lines[file], line);
        }
        for (const std::string& name : attached_) last_lines.erase(name);
        const SourceStamps stamps = image_ ? SourceStamps(*image_) : SourceStamps();
        for (const auto& [path, last_line] : last_lines) {
            try {
                if (const auto text = read_source(path, last_line, stamps)) attach(path, *text);
            } catch (const Error& error) {
                define_(records::Notice{records::Notice::Level::note,
                                        fmt::format("{} is not stored: {}", path, error.what())});
            }
        }
    }

    void attach(const std::string& name, std::string_view text) {
        for (std::size_t offset = 0; offset < text.size(); offset += Attachment::most_bytes) {
            define_(Attachment{Attachment::Kind::source, number(task_.code.id), name, text.size(),
                               offset, std::string(text.substr(offset, Attachment::most_bytes))});
        }
    }

    const Task& task_;
    trace::Reader& reader_;
    const Define& define_;
    const std::vector<std::string> attached_;  // the names of its sources in the trace
    MemoryFile file_{"code object"};
    std::optional<Image> image_;
    std::uint64_t first_address_ = 0;
    std::vector<std::uint64_t> addresses_;
    std::vector<Position> positions_;
    trace::Resolution resolution_;
};

}  // namespace

void resolve_object(const Task& task, trace::Reader& reader, const Define& define) {
    ObjectResolver(task, reader, define).run();
}

records::Notice warning_on(const records::Code& code, std::string_view reason) {
    return {records::Notice::Level::warning,
            fmt::format("the code object '{}' could not be read in full: {}",
                        code.name.substr(0, 200), reason)};
}

Attachment attachment_of(CodeObjectId object, const trace::Resolution& resolution) {
    constexpr std::size_t most_bytes = 4 << 20;
    std::string bytes = records::encode_fields(resolution);
    if (bytes.size() > most_bytes) {
        bytes = records::encode_fields(
            trace::Resolution{resolution.lacks_text, resolution.lacks_lines});
    }
    return {Attachment::Kind::disassembly, number(object), "", bytes.size(), 0, bytes};
}

}  // namespace warpwave::symbols
