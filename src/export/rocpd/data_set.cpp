#include "export/rocpd/data_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "base/error.hpp"
#include "export/rocpd/views.hpp"

namespace warpwave::exports::rocpd {
namespace {

// SQLite attaches ten, and a script may want some.
constexpr std::size_t max_attached = 8;

// With the tables and columns that later versions add.
void copy_tables(const Input& input, const Database& database) {
    std::vector<std::pair<std::string, std::string>> definitions;
    const Database source = Database::to_read(input.path);
    Statement row(source, "SELECT name, sql FROM sqlite_master WHERE type = 'table'");
    while (row.next_row()) {
        const std::string_view name = row.text(0);
        const auto owns = [&](const TableSet& set) { return name.ends_with(set.suffix); };
        if (!name.starts_with("rocpd_") || std::ranges::none_of(input.sets, owns)) continue;
        definitions.emplace_back(identifier(name), row.text(1));
    }
    database.attach(input.path, "input");
    database.execute("BEGIN");
    for (const auto& [name, sql] : definitions) {
        Statement(database, sql).run();
        database.execute(fmt::format("INSERT INTO main.{0} SELECT * FROM input.{0}", name));
    }
    database.execute("COMMIT; DETACH input");
}

void copy_all_tables(const std::vector<Input>& inputs, Database& database) {
    const std::string failure = database.failure;
    for (const Input& input : inputs) {
        database.failure = fmt::format("{} with the tables of '{}'", failure, input.path);
        copy_tables(input, database);
    }
    database.failure = failure;
}

std::string condition(const Table& table, const analysis::Window& window) {
    const bool is_instant = table.name == "sample";
    const bool has_times = table.name == "region" || table.name == "kernel_dispatch" ||
                           table.name.starts_with("memory_");
    if (!is_instant && !has_times) return "";
    constexpr std::uint64_t latest = std::numeric_limits<std::int64_t>::max();
    std::string_view start = is_instant ? "timestamp" : "start";
    std::string_view end = is_instant ? "timestamp" : "T.end";
    if (window.keeps_overlapping) std::swap(start, end);
    return fmt::format(" WHERE {} >= {} AND {} <= {}", start, std::min(window.start_ns, latest),
                       end, std::min(window.end_ns, latest));
}

// Versions differ in their columns, and all have these.
std::string common_columns(const Table& table) {
    std::string columns = table.has_guid() ? "id, guid" : "id";
    for (const Column& column : table.columns) columns += ", " + identifier(column.name);
    return columns;
}

std::vector<View> views_over(const std::vector<Input>& inputs, const Selection& selection,
                             bool are_attached) {
    const auto is_as_first = [&](const Input& input) { return input.version == inputs[0].version; };
    const bool have_one_version = std::ranges::all_of(inputs, is_as_first);
    std::vector<View> views = joined_views(selection.renames_kernels);
    for (const Table& table : tables()) {
        const std::string columns = have_one_version ? "*" : common_columns(table);
        std::vector<std::string> selects;
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            const std::string schema = are_attached ? fmt::format("db{}", index) : "main";
            for (const TableSet& set : inputs[index].sets) {
                selects.push_back(
                    fmt::format("SELECT {} FROM {}.{} T", columns, schema, set[table.name]));
                const auto window = selection.windows.find(set.guid);
                if (window == selection.windows.end()) continue;
                selects.back() += condition(table, window->second);
            }
        }
        views.push_back(plain_view(table, std::move(selects)));
    }
    return views;
}

}  // namespace

Database open_data_set(const std::vector<Input>& inputs, const Selection& selection) {
    Database database = Database::scratch();
    const bool are_attached = inputs.size() <= max_attached;
    if (are_attached) {
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            database.attach(inputs[index].path, fmt::format("db{}", index));
        }
    } else {
        copy_all_tables(inputs, database);
    }
    std::vector<View> views = views_over(inputs, selection, are_attached);
    if (inputs.size() == 1 && inputs[0].sets.size() == 1 && selection.windows.empty() &&
        !selection.renames_kernels) {
        // Its own views will do, and those of a later version have more columns.
        Statement own(database, "SELECT 1 FROM db0.sqlite_master WHERE name = ?");
        std::erase_if(views, [&](const View& view) { return own.with(view.name).next_row(); });
    }
    for (const View& view : views) {
        database.execute(fmt::format("CREATE TEMP VIEW {} AS {}", view.name, view.select));
    }
    return database;
}

void merge_into(Database& database, const std::vector<Input>& inputs) {
    std::vector<TableSet> sets;
    for (const Input& input : inputs) {
        if (input.version != inputs[0].version) {
            throw Error(fmt::format("cannot merge '{}', of schema version {}, with '{}', of {}",
                                    inputs[0].path, inputs[0].version, input.path, input.version));
        }
        sets.insert(sets.end(), input.sets.begin(), input.sets.end());
    }
    copy_all_tables(inputs, database);
    create_views(database, sets);
}

}  // namespace warpwave::exports::rocpd
