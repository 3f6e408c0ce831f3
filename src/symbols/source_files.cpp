#include "symbols/source_files.hpp"

#include <dwarf.h>
#include <fcntl.h>
#include <md5.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/file.hpp"
#include "base/varint.hpp"

namespace warpwave::symbols {
namespace {

std::string md5_of(std::string_view text) {
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
    std::string sum(MD5_DIGEST_LENGTH, '\0');
    MD5Final(reinterpret_cast<std::uint8_t*>(sum.data()), &context);
    return sum;
}

}  // namespace

std::vector<std::string_view> lines_of(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
        if (text.starts_with('\r')) text.remove_prefix(1);
        if (text.starts_with('\n')) text.remove_prefix(1);
    }
    return lines;
}

// libdw does not tell the sums, so the headers of the line tables are read here.
class SourceStamps::Cursor {
  public:
    explicit Cursor(std::string_view bytes) : rest_(bytes) {}

    bool is_at_end() const { return rest_.empty(); }
    std::uint64_t varint() { return take_varint(rest_); }
    std::string_view text() { return text_at(bytes(text_at(rest_, 0).size() + 1), 0); }

    std::string_view bytes(std::uint64_t size) {
        const std::string_view taken = part(rest_, 0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    template <typename Number>
    Number number() {
        return value_at<Number>(bytes(sizeof(Number)), 0);
    }

    // A field of a file's entry in version 5. Numbers are skipped.
    std::string_view field(const Image& image, std::uint64_t form) {
        if (form == DW_FORM_string) return text();
        if (form == DW_FORM_data16) return bytes(16);
        if (form == DW_FORM_line_strp) {
            return text_at(image.contents(".debug_line_str"), number<std::uint32_t>());
        }
        if (form != DW_FORM_udata) throw Error("unusual form");
        varint();
        return {};
    }

  private:
    std::string_view rest_;
};

SourceStamps::SourceStamps(const Image& image) {
    try {
        for (Cursor in(image.contents(".debug_line")); !in.is_at_end();) {
            read_unit(image, in.bytes(in.number<std::uint32_t>()));
        }
    } catch (const Error&) {
        // Compressed, 64-bit or damaged: then nothing more can be told.
    }
}

void SourceStamps::read_unit(const Image& image, std::string_view unit) {
    Cursor in(unit);
    const auto version = in.number<std::uint16_t>();
    if (version < 2 || version > 5) return;
    in.bytes(version == 5 ? 11 : version == 4 ? 9 : 8);  // up to the lengths of the opcodes
    in.bytes(in.number<std::uint8_t>() - 1);
    if (version < 5) return read_old_files(in);
    read_entries(image, in);  // the folders
    read_entries(image, in);
}

void SourceStamps::read_old_files(Cursor& in) {
    while (!in.text().empty()) {  // the folders
    }
    for (std::string_view name = in.text(); !name.empty(); name = in.text()) {
        in.varint();  // the folder
        in.varint();  // the time, which any copy or checkout changes
        if (const std::uint64_t size = in.varint()) stamps_.emplace(file_name(name), Stamp{size});
    }
}

void SourceStamps::read_entries(const Image& image, Cursor& in) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> layout(in.number<std::uint8_t>());
    for (auto& [meaning, form] : layout) {
        meaning = in.varint();
        form = in.varint();
    }
    for (std::uint64_t count = in.varint(); count > 0 && !layout.empty(); --count) {
        std::string_view name;
        Stamp stamp;
        for (const auto& [meaning, form] : layout) {
            const std::string_view value = in.field(image, form);
            if (meaning == DW_LNCT_path) name = value;
            if (meaning == DW_LNCT_MD5) stamp.md5 = value;
        }
        const bool has_sum = stamp.md5.find_first_not_of('\0') != std::string_view::npos;
        if (has_sum) stamps_.emplace(file_name(name), stamp);
    }
}

bool SourceStamps::match(std::string_view path, std::string_view text) const {
    const auto [first, last] = stamps_.equal_range(file_name(path));
    if (first == last) return true;
    const std::string sum = md5_of(text);
    return std::any_of(first, last, [&](const auto& entry) {
        const Stamp& stamp = entry.second;
        return stamp.md5.empty() ? stamp.size_bytes == text.size() : stamp.md5 == sum;
    });
}

std::optional<std::string> read_source(const std::string& path, std::uint32_t last_line,
                                       const SourceStamps& stamps) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    if (!S_ISREG(status.st_mode)) throw Error("it is not a regular file");
    if (status.st_size > off_t{most_source_bytes}) throw Error("it is larger than 4 MiB");
    std::string text(status.st_size, '\0');
    text.resize(File(path, O_RDONLY | O_NONBLOCK).read(text.data(), text.size()));
    if (text.find('\0') != std::string::npos) throw Error("it is not text");
    if (!stamps.match(path, text) || lines_of(text).size() < last_line) {
        throw Error("it has changed since the code was built");
    }
    return text;
}

}  // namespace warpwave::symbols
