#include "export/rocpd/input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/spelling.hpp"

namespace warpwave::exports::rocpd {
namespace {

[[noreturn]] void refuse(const std::string& path, std::string_view reason) {
    throw Error(fmt::format("'{}' is not a rocpd database: {}", path, reason));
}

std::string metadata(const Database& database, const TableSet& set, std::string_view tag) {
    Statement value(database, "SELECT value FROM " + set["metadata"] + " WHERE tag = ?");
    return std::string(value.with(tag).next_row() ? value.text(0) : "");
}

// rocprofv3 1.0 calls it 3.
std::string version_of(const Database& database, const TableSet& set, const std::string& path) {
    std::string version = metadata(database, set, "schema_version");
    if (version == "3") return "3.0.0";
    if (version.starts_with("3.")) return version;
    throw Error(fmt::format("'{}' has the rocpd schema version {}, and warpwave reads version 3",
                            path, in_quotes(version)));
}

}  // namespace

Input open_input(const std::string& path) {
    constexpr std::string_view magic = "SQLite format 3";
    const std::optional<std::string> start = read_small_file(path, magic.size());
    if (start && *start != magic) {
        refuse(path, start->empty() ? "it is empty" : "it is no SQLite file");
    }
    const Database database = Database::to_read(path);
    constexpr std::string_view first_table = "rocpd_metadata";
    Input input{path};
    std::set<std::string> names;
    for (Statement rows(database, "SELECT name FROM sqlite_master WHERE type = 'table'");
         rows.next_row();) {
        const std::string& name = *names.emplace(rows.text(0)).first;
        if (name.starts_with(first_table))
            input.sets.push_back({"", name.substr(first_table.size())});
    }
    if (input.sets.empty()) refuse(path, "it has no table rocpd_metadata");
    for (TableSet& set : input.sets) {
        for (const Table& table : tables()) {
            if (names.contains(set.name(table.name))) continue;
            refuse(path, "it has no table " + set.name(table.name));
        }
        input.version = std::max(input.version, version_of(database, set, path));
        set.guid = metadata(database, set, "guid");
        if (set.guid.empty()) refuse(path, set.name("metadata") + " has no guid");
    }
    return input;
}

}  // namespace warpwave::exports::rocpd
