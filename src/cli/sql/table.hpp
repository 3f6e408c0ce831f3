#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/sql/sweeper.hpp"
#include "export/output_file.hpp"
#include "export/rocpd/sqlite.hpp"

namespace warpwave::cli {

// In the order of the choices of --format.
enum class TableFormat : std::uint8_t { console, csv, html, json, md };

using Cells = std::vector<exports::rocpd::Value>;

// Writes a table as its rows come. Text stays text in each format.
class TableWriter {
  public:
    // To standard output if the path is empty. A file gets its name only in close().
    TableWriter(TableFormat format, const std::string& path, std::string title,
                std::vector<std::string> columns);

    void add(const Cells& cells);
    void close();

  private:
    struct Shown {
        std::string text;
        bool is_number = false;
    };

    void begin();
    void hold_for_console(const Cells& cells);
    void print_held();
    void print_line(const std::vector<Shown>& line);
    void flush();

    TableFormat format_;
    std::string title_;
    std::vector<std::string> columns_;
    std::optional<exports::Draft> draft_;
    std::optional<Sweeper> sweeper_;
    std::optional<File> file_;
    std::string buffer_;
    std::uint64_t row_count_ = 0;
    std::vector<std::vector<Shown>> held_;  // the console's first lines, which decide its widths
    std::vector<std::size_t> widths_;
};

}  // namespace warpwave::cli
