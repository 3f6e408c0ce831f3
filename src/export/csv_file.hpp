#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "export/output_file.hpp"

namespace warpwave::exports {

// What goes between the quotes of a cell.
std::string csv_escaped(std::string_view text);

// A number that is already formatted, and so is not quoted.
struct Formatted {
    std::string digits;
};

// Cells as rocprofv3 writes them, with text in double quotes and numbers bare, except that quotes
// inside text are doubled and that text is valid UTF-8. A comma follows each.
class CsvCells {
  public:
    void add(const auto&... values) { (add_one(values), ...); }
    void clear() { size_ = 0; }
    std::string_view text() const { return {bytes_.data(), size_}; }

  private:
    void add_one(std::string_view text);
    void add_one(const Formatted& value);

    void add_one(std::integral auto value) {
        constexpr std::size_t most_digits = 20;
        char* const start = room(most_digits + 1);
        end_cell(std::to_chars(start, start + most_digits, value).ptr);
    }

    char* room(std::size_t size) {
        if (size > bytes_.size() - size_) bytes_.resize(2 * (size_ + size));
        return bytes_.data() + size_;
    }

    void end_cell(char* end) {
        *end++ = ',';
        size_ = end - bytes_.data();
    }

    std::string bytes_;
    std::size_t size_ = 0;
};

// Failures throw an Error.
class CsvFile {
  public:
    // `columns` are separated by commas. An existing file is replaced on close().
    CsvFile(const std::string& path, std::string_view columns);

    void row(const auto&... values) {
        cells(values...);
        end_row();
    }

    void cells(const auto&... values) { row_.add(values...); }

    // The row is written that many times.
    void end_row(std::uint64_t times = 1);
    void flush() { file_.flush(); }
    void close() { file_.close(); }

    const std::string& path() const { return file_.path(); }

    // What every row begins and ends with.
    CsvCells leading;
    CsvCells trailing;

  private:
    OutputFile file_;
    CsvCells row_;
};

}  // namespace warpwave::exports
