#pragma once

#include <cstdint>
#include <map>

#include "export/json/inventory.hpp"
#include "export/json/name_tables.hpp"
#include "export/json/writer.hpp"
#include "export/request.hpp"

// The object that results.json has for each process.
namespace warpwave::exports::json {

// Where ids are in a list that is indexed by id. Ids are renumbered once the gaps between them
// would take too many placeholders.
class Indices {
  public:
    template <typename Id, typename Entry>
    explicit Indices(const std::map<Id, Entry>& entries) {
        for (const auto& entry : entries) add(number(entry.first));
    }

    std::uint64_t of(auto id) const {
        const auto found = moved_.find(number(id));
        return found != moved_.end() ? found->second : number(id);
    }

  private:
    void add(std::uint64_t id);

    std::map<std::uint64_t, std::uint64_t> moved_;
    std::uint64_t next_index_ = 1;
    std::uint64_t spare_placeholders_ = 10'000;
};

struct Process {
    const Request& request;
    const analysis::Source& source;
    const trace::Catalog& catalog = source.catalog();
    Inventory inventory = take_inventory(source);
    NameTables names{catalog, inventory};
    Indices kernel_indices{inventory.symbols};
    Indices object_indices{inventory.objects};

    bool renames_kernels() const { return request.settings.naming.renames_kernels; }
};

// Each writes members of the object that is open: of the process,
void write_metadata(Writer& out, const Process& process);
void write_agents(Writer& out, const trace::Catalog& catalog);
void write_counters(Writer& out, const trace::Catalog& catalog);
void write_code(Writer& out, const Process& process);

// of its strings,
void write_messages(Writer& out, const Process& process);
void write_dimensions(Writer& out, const trace::Catalog& catalog);
void write_instructions(Writer& out, const Process& process);

// of its records,
void write_counter_records(Writer& out, const Process& process);
void write_trace_records(Writer& out, const Process& process);
void write_samples(Writer& out, const Process& process);

// and of one record: its correlation id, times and dispatch_info.
void write_launch(Writer& out, const Process& process, const records::KernelDispatch& launch);

// The whole of a file, with one object for each source. It returns the path.
std::string write_file(const Request& request, std::string_view suffix, Writer::Layout layout,
                       const std::function<void(Writer&, const analysis::Source&)>& write_members);

}  // namespace warpwave::exports::json
