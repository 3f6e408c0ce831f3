#include "cli/sql/table.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/overloaded.hpp"
#include "base/utf8.hpp"
#include "cli/common/streams.hpp"
#include "export/csv_file.hpp"
#include "export/json/objects.hpp"
#include "export/rocpd/extdata.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using exports::rocpd::Blob;
using exports::rocpd::Value;

// So that a real number reads back as the same real number.
std::string real_text(double real) {
    const std::string digits = fmt::format("{}", real);
    return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
}

bool is_number(const Value& value) {
    return std::holds_alternative<std::int64_t>(value) || std::holds_alternative<double>(value);
}

std::string as_html(std::string_view text) {
    std::string result;
    for (const char letter : valid_utf8(text)) {
        const bool is_special = std::string_view("&<>\"'\r").find(letter) != std::string::npos;
        result += is_special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return result;
}

std::string as_markdown(std::string_view text) {
    const std::string valid = valid_utf8(text);
    const auto is_in_word = [&](std::size_t index) {
        return index < valid.size() && std::isalnum(static_cast<unsigned char>(valid[index])) != 0;
    };
    std::string result;
    for (std::size_t index = 0; index < valid.size(); ++index) {
        const char letter = valid[index];
        const bool emphasizes = letter == '_' && !(is_in_word(index - 1) && is_in_word(index + 1));
        if (letter == '\n') {
            result += "<br>";
        } else if (letter == '<' || letter == '&' || static_cast<unsigned char>(letter) < ' ') {
            result += fmt::format("&#{};", int{letter});
        } else if (emphasizes || std::string_view("\\`*[]|~$").find(letter) != std::string::npos) {
            result += {'\\', letter};
        } else {
            result += letter;
        }
    }
    return result;
}

std::string escaped(TableFormat format, std::string_view text) {
    if (format == TableFormat::csv) return '"' + exports::csv_escaped(text) + '"';
    if (format == TableFormat::html) return as_html(text);
    if (format == TableFormat::json) return exports::json::quoted(text);
    return format == TableFormat::md ? as_markdown(text) : exports::printable(text);
}

std::string cell_text(TableFormat format, const Value& value) {
    const bool is_json = format == TableFormat::json;
    const auto of_real = [&](double real) -> std::string {
        if (is_json && !std::isfinite(real)) return "null";
        const bool is_rounded = format == TableFormat::console && std::abs(real) >= 1e-3;
        return is_rounded && std::abs(real) < 1e15 ? fmt::format("{:.6f}", real) : real_text(real);
    };
    return std::visit(
        Overloaded{[&](std::nullptr_t) { return std::string(is_json ? "null" : ""); },
                   [](std::int64_t whole) { return std::to_string(whole); }, of_real,
                   [&](std::string_view text) { return escaped(format, text); },
                   [&](Blob blob) { return escaped(format, exports::rocpd::to_hex(blob.bytes)); }},
        value);
}

// What comes before, between and after the cells of a row.
struct Frame {
    std::string_view start;
    std::string_view between;
    std::string_view end;
};

Frame frame_of(TableFormat format) {
    if (format == TableFormat::html) return {"<tr><td>", "</td><td>", "</td></tr>\n"};
    if (format == TableFormat::json) return {"\n{", ", ", "}"};
    return format == TableFormat::md ? Frame{"| ", " | ", " |\n"} : Frame{"", ",", "\n"};
}

void append_row(std::string& out, const Frame& frame, std::size_t count, const auto& cell) {
    out += frame.start;
    for (std::size_t index = 0; index < count; ++index) {
        out.append(index > 0 ? frame.between : "").append(cell(index));
    }
    out += frame.end;
}

constexpr const char* html_start = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>{}</title>
<style>
table {{ border-collapse: collapse; font-family: sans-serif }}
th, td {{ border: 1px solid #bbb; padding: 2px 8px; white-space: pre-wrap }}
</style>
</head>
<body>
<table>
)";

}  // namespace

TableWriter::TableWriter(TableFormat format, const std::string& path, std::string title,
                         std::vector<std::string> columns)
    : format_(format), title_(std::move(title)), columns_(std::move(columns)) {
    for (std::string& column : columns_) column = escaped(format_, column);
    if (!path.empty()) {
        draft_.emplace(path);
        sweeper_.emplace(draft_->path());
        const int descriptor =
            open(draft_->path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0) throw_errno("create", path);
        file_.emplace(descriptor, path);
    }
    begin();
}

void TableWriter::begin() {
    const auto name = [this](std::size_t index) { return columns_[index]; };
    if (format_ == TableFormat::console) {
        if (!title_.empty()) buffer_ = "\n" + title_ + ":\n";
        held_.emplace_back();
        for (const std::string& column : columns_) held_.back().push_back({column});
    } else if (format_ == TableFormat::json) {
        buffer_ = "[";
    } else if (format_ == TableFormat::html) {
        buffer_ = fmt::format(html_start, as_html(title_.empty() ? "Query" : title_));
        append_row(buffer_, {"<tr><th>", "</th><th>", "</th></tr>\n"}, columns_.size(), name);
    } else {
        append_row(buffer_, frame_of(format_), columns_.size(), name);
    }
    if (format_ != TableFormat::md) return;
    append_row(buffer_, frame_of(format_), columns_.size(), [](std::size_t) { return "---"; });
}

void TableWriter::add(const Cells& cells) {
    const bool is_json = format_ == TableFormat::json;
    if (row_count_++ > 0 && is_json) buffer_ += ',';
    if (format_ == TableFormat::console) {
        hold_for_console(cells);
    } else {
        append_row(buffer_, frame_of(format_), cells.size(), [&](std::size_t index) {
            std::string text = cell_text(format_, cells[index]);
            // Readers skip a blank line.
            if (format_ == TableFormat::csv && cells.size() == 1 && text.empty()) text = "\"\"";
            return is_json ? columns_[index] + ": " + text : text;
        });
    }
    constexpr std::size_t write_bytes = 64 << 10;
    if (buffer_.size() >= write_bytes) flush();
}

void TableWriter::hold_for_console(const Cells& cells) {
    constexpr std::size_t measured_lines = 1000;
    held_.emplace_back();
    for (const Value& cell : cells)
        held_.back().push_back({cell_text(format_, cell), is_number(cell)});
    if (row_count_ >= measured_lines) print_held();
}

void TableWriter::print_held() {
    if (widths_.empty()) {
        // One long name is not to push every line out of sight.
        constexpr std::size_t max_width = 120;
        widths_.resize(columns_.size());
        for (const std::vector<Shown>& line : held_) {
            for (std::size_t index = 0; index < line.size(); ++index) {
                const std::size_t width = exports::width_of(line[index].text);
                widths_[index] = std::max(widths_[index], std::min(width, max_width));
                held_.front()[index].is_number |= line[index].is_number;
            }
        }
    }
    for (const std::vector<Shown>& line : held_) print_line(line);
    held_.clear();
}

void TableWriter::print_line(const std::vector<Shown>& line) {
    std::string text;
    append_row(text, {"", "  ", ""}, line.size(), [&](std::size_t index) {
        const auto& [cell, is_right_aligned] = line[index];
        const std::size_t width = std::min(exports::width_of(cell), widths_[index]);
        const std::string padding(widths_[index] - width, ' ');
        return is_right_aligned ? padding + cell : cell + padding;
    });
    buffer_.append(exports::without_trailing_blanks(std::move(text))).push_back('\n');
}

void TableWriter::flush() {
    file_ ? file_->write(buffer_) : print_output(buffer_);
    buffer_.clear();
}

void TableWriter::close() {
    if (format_ == TableFormat::console) print_held();
    if (format_ == TableFormat::json) buffer_ += "\n]\n";
    if (format_ == TableFormat::html) buffer_ += "</table>\n</body>\n</html>\n";
    flush();
    if (!file_) return;
    file_->close();
    draft_->publish();
}

}  // namespace warpwave::cli
