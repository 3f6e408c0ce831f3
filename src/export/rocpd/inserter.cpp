#include "export/rocpd/inserter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/utf8.hpp"

namespace warpwave::exports::rocpd {
namespace {

constexpr std::size_t batch_rows = 64;

std::string list_of(std::size_t count, const std::string& item) {
    std::string list = item;
    while (--count > 0) list.append(",").append(item);
    return list;
}

}  // namespace

// OR FAIL spares SQLite the journal with which it could undo half a statement.
Inserter::Inserter(const Database& database, const std::string& table, std::string_view columns)
    : database_(database),
      start_(fmt::format("INSERT OR FAIL INTO {} ({}) VALUES ", table, columns)),
      width_(std::ranges::count(columns, ',') + 1),
      cells_(width_ * batch_rows) {}

void Inserter::keep_text(Cell& cell) {
    const auto text = std::get<std::string_view>(cell.value);
    if (text != cell.text) cell.text = valid_utf8(text);
    cell.value = std::string_view(cell.text);
}

void Inserter::flush() {
    if (used_ == cells_.size()) {
        insert(for_batch_, 0, batch_rows);
    } else {
        for (std::size_t first = 0; first < used_; first += width_) insert(for_one_, first, 1);
    }
    used_ = 0;
}

void Inserter::insert(std::optional<Statement>& statement, std::size_t first_cell,
                      std::size_t rows) {
    if (!statement) {
        statement.emplace(database_, start_ + list_of(rows, "(" + list_of(width_, "?") + ")"));
    }
    for (std::size_t index = 0; index < rows * width_; ++index) {
        statement->bind(static_cast<int>(index), cells_[first_cell + index].value);
    }
    statement->run();
}

}  // namespace warpwave::exports::rocpd
