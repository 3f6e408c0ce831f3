#include "export/csv_file.hpp"

#include <algorithm>
#include <cstring>

#include "base/process.hpp"
#include "base/utf8.hpp"

namespace warpwave::exports {
namespace {

// Whether it is ASCII without quotes or NUL. It tests eight letters at once: taking 1 from each
// sets the top bit of one that is 0.
bool is_plain(std::string_view text) {
    constexpr std::uint64_t each = 0x0101'0101'0101'0101;
    std::uint64_t top_bits = 0;
    for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.data(), sizeof word);
        top_bits |= word | (word - each) | ((word ^ each * '"') - each);
    }
    return (top_bits & each * 0x80) == 0 &&
           std::ranges::none_of(text, [](signed char one) { return one <= 0 || one == '"'; });
}

char* put(std::string_view text, char* out) { return out + text.copy(out, text.size()); }

}  // namespace

std::string csv_escaped(std::string_view text) {
    std::string result;
    for (const char letter : valid_utf8(text)) result.append(letter == '"' ? 2 : 1, letter);
    return result;
}

void CsvCells::add_one(std::string_view text) {
    std::string changed;
    if (!is_plain(text)) text = changed = csv_escaped(text);
    char* out = room(text.size() + 3);
    *out++ = '"';
    out = put(text, out);
    *out++ = '"';
    end_cell(out);
}

void CsvCells::add_one(const Formatted& value) {
    end_cell(put(value.digits, room(value.digits.size() + 1)));
}

CsvFile::CsvFile(const std::string& path, std::string_view columns) : file_(path) {
    for (const std::string& column : split(columns, ',')) cells(column);
    end_row();
}

void CsvFile::end_row(std::uint64_t times) {
    const std::size_t size = leading.text().size() + row_.text().size() + trailing.text().size();
    for (; times > 0; --times) {
        char* const end =
            put(trailing.text(), put(row_.text(), put(leading.text(), file_.room(size))));
        end[-1] = '\n';
        file_.wrote_until(end);
    }
    row_.clear();
}

}  // namespace warpwave::exports
