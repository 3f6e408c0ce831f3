#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace warpwave::exports {

// A number that is already formatted, and so is not quoted.
struct Formatted {
    std::string digits;
};

// Writes CSV as rocprofv3 does, with text in double quotes and numbers bare, except that quotes
// inside text are doubled. Failures throw an Error.
class CsvFile {
  public:
    // `columns` are separated by commas. An existing file is replaced.
    CsvFile(const std::string& path, std::string_view columns);

    void row(const auto&... values) {
        cells(values...);
        end_row();
    }

    void cells(const auto&... values) { (cell(values), ...); }

    void cell(std::string_view text);
    void cell(const Formatted& value) { buffer_.append(value.digits).push_back(','); }

    void cell(std::integral auto value) {
        char digits[24];
        buffer_.append(digits, std::to_chars(digits, std::end(digits), value).ptr).push_back(',');
    }

    // The row is written that many times, and at least once.
    void end_row(std::uint64_t times = 1);
    void close();

  private:
    void write_if_full();

    File file_;
    std::string buffer_;
    std::size_t row_start_ = 0;
};

}  // namespace warpwave::exports
