#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "export/rocpd/sqlite.hpp"

// The tables of rocpd 3.0.0. Strict readers refuse any other table, column, index or trigger.
namespace warpwave::exports::rocpd {

struct Column {
    std::string_view name;
    std::string_view declaration = "INTEGER";
    std::string_view choices;  // that a CHECK allows
};

struct Table {
    std::string_view name;        // without "rocpd_" and the suffix
    std::vector<Column> columns;  // after id and guid
    std::string_view foreign_keys;

    bool has_guid() const { return name != "metadata"; }
};

const std::vector<Table>& tables();

// The tables of one process.
struct TableSet {
    std::string guid;
    std::string suffix;  // of their names

    static TableSet of(const std::string& guid);

    std::string name(std::string_view table) const;

    // The name as SQL writes it.
    std::string operator[](std::string_view table) const { return identifier(name(table)); }
};

// With their metadata.
void create_tables(const Database& database, const TableSet& set);

}  // namespace warpwave::exports::rocpd
