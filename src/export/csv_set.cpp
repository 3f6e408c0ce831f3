#include "export/csv_set.hpp"

namespace warpwave::exports {

void CsvSet::turn_to(const analysis::Source& source) {
    source_ = &source;
    for (auto& [name, member] : members_) label_rows(member);
}

CsvFile& CsvSet::file(std::string_view name, std::string_view columns) {
    if (const auto found = members_.find(name); found != members_.end()) return found->second.file;
    const Lead lead = lead_of(name);
    const bool lacks_pid = columns.find("Process_Id") == std::string_view::npos;
    std::string all = lead == Lead::guid ? "Guid," : lead == Lead::pid ? "Pid," : "";
    all += columns;
    if (has_many_processes()) all += lacks_pid ? ",Host,Rank,Process_Id" : ",Host,Rank";
    const std::string path = request_.prefix + "_" + std::string(name) + ".csv";
    Member& member =
        members_.try_emplace(std::string(name), path, all, lead, lacks_pid).first->second;
    label_rows(member);
    return member.file;
}

Paths CsvSet::close() {
    // If the disk is full, none is to get its name.
    for (auto& [name, member] : members_) member.file.flush();
    Paths paths;
    for (auto& [name, member] : members_) {
        member.file.close();
        paths.push_back(member.file.path());
    }
    return paths;
}

CsvSet::Lead CsvSet::lead_of(std::string_view name) const {
    if (!request_.settings.is_for_rocpd_command || name == "scratch_memory_trace") {
        return Lead::nothing;
    }
    return name == "counter_collection" ? Lead::pid : Lead::guid;
}

void CsvSet::label_rows(Member& member) const {
    const trace::Catalog& catalog = source_->catalog();
    CsvCells& leading = member.file.leading = {};
    if (member.lead == Lead::guid) leading.add(source_->guid);
    if (member.lead == Lead::pid) leading.add(catalog.process.pid);
    if (!has_many_processes()) return;
    const std::optional<std::uint32_t>& rank = catalog.origin.rank;
    CsvCells& trailing = member.file.trailing = {};
    trailing.add(catalog.process.host, Formatted{rank ? std::to_string(*rank) : ""});
    if (member.lacks_pid) trailing.add(catalog.process.pid);
}

}  // namespace warpwave::exports
