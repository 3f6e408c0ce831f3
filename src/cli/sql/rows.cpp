#include "cli/sql/rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/spelling.hpp"
#include "export/rocpd/data_set.hpp"

namespace warpwave::cli {
namespace {

namespace rocpd = exports::rocpd;

// The length of the blanks and comments at its start.
std::size_t filler_length(std::string_view sql) {
    std::size_t length = 0;
    while ((length = sql.find_first_not_of(" \t\r\n\f", length)) != std::string::npos) {
        const std::string_view start = sql.substr(length, 2);
        if (start != "--" && start != "/*") return length;
        const std::string_view end = start == "--" ? "\n" : "*/";
        length = std::min(sql.find(end, length + start.size()), sql.size()) + end.size();
    }
    return sql.size();
}

bool take_word(std::string_view& sql, std::string_view word) {
    sql.remove_prefix(filler_length(sql));
    if (!equal_ignoring_case(sql.substr(0, word.size()), word)) return false;
    sql.remove_prefix(word.size());
    return true;
}

// Only a temporary view can refer to the inputs, which are other databases.
void make_view_temporary(std::string& script, std::size_t start) {
    std::string_view rest = std::string_view(script).substr(start);
    if (!take_word(rest, "CREATE")) return;
    const std::size_t place = script.size() - rest.size();
    if (take_word(rest, "VIEW")) script.insert(place, " TEMP");
}

void run_script(rocpd::Database& database, std::string script, const std::string& path) {
    std::size_t line = 1;
    for (std::size_t done = 0, counted = 0; done < script.size();) {
        make_view_temporary(script, done);
        std::string_view rest = std::string_view(script).substr(done);
        const std::size_t start = done + filler_length(rest);
        line += std::count(&script[std::exchange(counted, start)], &script[start], '\n');
        database.failure = fmt::format("{}:{}", path, line);
        if (auto statement = rocpd::Statement::take(database, rest)) statement->run();
        done = script.size() - rest.size();
    }
}

// Each process has its own, since markers and clocks differ.
std::map<std::string, analysis::Window> windows_of(const WindowFlags& flags, Inputs& inputs) {
    if (!flags.is_given()) return {};
    analysis::Timeline timeline = inputs.timeline();
    apply_window(flags, timeline);
    for (const std::string& remark : timeline.remarks) print_message(remark);
    std::map<std::string, analysis::Window> windows;
    for (const analysis::Source& source : timeline.sources) {
        const auto on_own_clock = [&](std::uint64_t time_ns) -> std::uint64_t {
            std::uint64_t own_ns = 0;
            if (!__builtin_sub_overflow(time_ns, source.shift_ns, &own_ns)) return own_ns;
            return source.shift_ns > 0 ? 0 : analysis::Window().end_ns;
        };
        windows[source.guid] = {on_own_clock(source.window.start_ns),
                                on_own_clock(source.window.end_ns), flags.keeps_overlapping};
    }
    return windows;
}

// A JSON object cannot have a key twice, so a second `id` is `id:1`, as in SQLite's own views.
std::vector<std::string> columns_of(const rocpd::Statement& query) {
    std::vector<std::string> columns;
    for (int index = 0; index < query.column_count(); ++index) {
        std::string name = query.column_name(index);
        for (int copy = 1; std::ranges::count(columns, name) > 0; ++copy) {
            name = fmt::format("{}:{}", query.column_name(index), copy);
        }
        columns.push_back(std::move(name));
    }
    return columns;
}

rocpd::Statement prepare_query(rocpd::Database& database, std::string_view sql) {
    database.failure = "the query failed";
    std::optional<rocpd::Statement> query = rocpd::Statement::take(database, sql);
    if (!query || query->column_count() == 0 || rocpd::Statement::take(database, sql)) {
        throw Error(
            "a query is one statement that gives rows; rocpd query takes others in a --script");
    }
    return std::move(*query);
}

}  // namespace

void write_rows(const Query& asked, Inputs& inputs, TableFormat format,
                const std::function<std::string()>& choose_path) {
    const rocpd::Selection selection{windows_of(asked.window, inputs), asked.renames_kernels};
    rocpd::Database database = open_data_set(inputs.databases(), selection);
    run_script(database, asked.script, asked.script_path);
    rocpd::Statement query = prepare_query(database, asked.sql);

    const std::string path = choose_path();
    TableWriter table(format, path, "", columns_of(query));
    Cells cells(query.column_count());
    while (query.next_row()) {
        for (int index = 0; auto& cell : cells) cell = query.value(index++);
        table.add(cells);
    }
    table.close();
    if (!path.empty()) print_message("wrote " + path);
}

}  // namespace warpwave::cli
