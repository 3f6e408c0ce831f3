#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "export/formats.hpp"
#include "export/output_file.hpp"
#include "export/rocpd/new_file.hpp"
#include "export/rocpd/record_tables.hpp"
#include "export/rocpd/views.hpp"

namespace warpwave::exports {
namespace {

// Copies of one trace have one guid, and each needs tables of its own.
std::string distinct(std::string guid, std::set<std::string>& taken) {
    constexpr std::size_t digits = 8;
    for (std::size_t copy = 1; !taken.insert(guid).second; ++copy) {
        guid.replace(guid.size() - digits, digits, fmt::format("{:0{}x}", copy, digits));
    }
    return guid;
}

}  // namespace

void rocpd::write_database(const std::string& path, const std::function<void(Database&)>& fill) {
    Draft draft(path);
    Database database = Database::to_write(draft.path(), path);
    fill(database);
    // SQLite would apply what a writer of the earlier file left behind to this one.
    for (const char* const ending : {"-journal", "-wal", "-shm"}) unlink((path + ending).c_str());
    draft.publish();
}

Paths write_rocpd(const Request& request) {
    const std::string path = request.prefix + "_results.db";
    rocpd::write_database(path, [&](const rocpd::Database& database) {
        database.execute("BEGIN");
        std::set<std::string> guids;
        std::vector<rocpd::TableSet> sets;
        for (const analysis::Source& source : request.timeline.sources) {
            sets.push_back(rocpd::TableSet::of(distinct(source.guid, guids)));
            create_tables(database, sets.back());
            write_records(database, sets.back(), request, source);
        }
        create_views(database, sets);
        database.execute("COMMIT");
    });
    return {path};
}

}  // namespace warpwave::exports
