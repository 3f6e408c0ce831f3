#pragma once

#include <map>
#include <string>
#include <string_view>

#include "export/csv_file.hpp"
#include "export/formats.hpp"

namespace warpwave::exports {

// The CSV files of a timeline's records, each made with its first row. Where rows could come from
// more than one process, it adds the columns that say which.
class CsvSet {
  public:
    explicit CsvSet(const Request& request) : request_(request) {}

    // Whose rows come next.
    void turn_to(const analysis::Source& source);

    // <prefix>_<name>.csv. `columns` are separated by commas.
    CsvFile& file(std::string_view name, std::string_view columns);

    Paths close();

  private:
    enum class Lead : std::uint8_t { nothing, guid, pid };

    struct Member {
        Member(const std::string& path, std::string_view columns, Lead first, bool has_no_pid)
            : file(path, columns), lead(first), lacks_pid(has_no_pid) {}

        CsvFile file;
        Lead lead;
        bool lacks_pid;
    };

    Lead lead_of(std::string_view name) const;
    bool has_many_processes() const { return request_.timeline.sources.size() > 1; }
    void label_rows(Member& member) const;

    const Request& request_;
    const analysis::Source* source_ = nullptr;
    std::map<std::string, Member, std::less<>> members_;
};

}  // namespace warpwave::exports
