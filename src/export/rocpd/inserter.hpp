#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "export/rocpd/sqlite.hpp"

namespace warpwave::exports::rocpd {

// Adds rows to one table, many to a statement: with AUTOINCREMENT, a statement costs more than a
// row. Text is made valid UTF-8, as Python reads no other.
class Inserter {
  public:
    // `table` is quoted, and `columns` are separated by commas.
    Inserter(const Database& database, const std::string& table, std::string_view columns);

    void add(const auto&... values) {
        (put(value_of(values)), ...);
        if (used_ == cells_.size()) flush();
    }

    // Until then, the last rows are not in the table.
    void flush();

  private:
    struct Cell {
        Value value;
        std::string text;  // that the value views
    };

    void put(const Value& value) {
        Cell& cell = cells_.at(used_++);
        cell.value = value;
        if (std::holds_alternative<std::string_view>(value)) keep_text(cell);
    }

    static void keep_text(Cell& cell);
    void insert(std::optional<Statement>& statement, std::size_t first_cell, std::size_t rows);

    const Database& database_;
    std::string start_;
    std::size_t width_;
    std::vector<Cell> cells_;
    std::size_t used_ = 0;
    std::optional<Statement> for_one_;
    std::optional<Statement> for_batch_;
};

}  // namespace warpwave::exports::rocpd
