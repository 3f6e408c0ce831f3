#include "export/csv_file.hpp"

#include <fcntl.h>

#include "base/process.hpp"

namespace warpwave::exports {

CsvFile::CsvFile(const std::string& path, std::string_view columns)
    : file_(path, O_WRONLY | O_CREAT | O_TRUNC) {
    for (const std::string& column : split(columns, ',')) cell(column);
    end_row();
}

void CsvFile::cell(std::string_view text) {
    buffer_ += '"';
    for (auto quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
        buffer_.append(text.substr(0, quote + 1)).push_back('"');
        text.remove_prefix(quote + 1);
    }
    buffer_.append(text).append("\",");
}

void CsvFile::end_row(std::uint64_t times) {
    buffer_.back() = '\n';
    const std::string row = times > 1 ? buffer_.substr(row_start_) : "";
    for (write_if_full(); times > 1; --times, write_if_full()) buffer_ += row;
    row_start_ = buffer_.size();
}

void CsvFile::write_if_full() {
    constexpr std::size_t write_size_bytes = 256 << 10;
    if (buffer_.size() < write_size_bytes) return;
    file_.write(buffer_);
    buffer_.clear();
}

void CsvFile::close() {
    file_.write(buffer_);
    buffer_.clear();
    file_.close();
}

}  // namespace warpwave::exports
