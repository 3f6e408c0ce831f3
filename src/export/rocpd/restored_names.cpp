#include "export/rocpd/restored_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>

#include "base/process.hpp"
#include "base/varint.hpp"
#include "export/json/driver_words.hpp"
#include "export/rocpd/extdata.hpp"

namespace warpwave::exports::rocpd {
namespace {

using namespace records;

std::uint64_t packed(const Extdata& agent, std::string_view word,
                     std::span<const json::BitField> fields) {
    std::uint64_t value = 0;
    unsigned shift = 0;
    for (const json::BitField& field : fields) {
        value |= agent.number(fmt::format("{}.{}", word, field.name)) << shift;
        shift += field.width;
    }
    return value;
}

// By the names of agent_info.csv's columns.
std::map<std::string, std::uint64_t> numbers_of(const Extdata& agent) {
    std::map<std::string, std::uint64_t> numbers{
        {"capability", packed(agent, "capability", json::capability_bits)},
        {"fw_version", packed(agent, "fw_version", json::version_bits)},
        {"sdma_fw_version", packed(agent, "sdma_fw_version", json::sdma_version_bits)}};
    for (const auto& [path, value] : agent.numbers()) {
        std::string key = path;
        std::ranges::replace(key, '.', '_');
        numbers[key] = value;
    }
    return numbers;
}

}  // namespace

RestoredNames::RestoredNames(const Database& database, const TableSet& set, trace::Writer& writer,
                             analysis::AgentIndex agent_index)
    : database_(database),
      set_(set),
      writer_(writer),
      string_finder_(database, "SELECT string FROM " + set["string"] + " WHERE id = ?") {
    const std::string encoded = define_process();
    define_agents(agent_index);
    define_kernels();
    read_counters();
    define_exactly(encoded);
    // Exporters tell the kinds of marker by these numbers.
    if (operations_.contains(Api::marker_range)) return;
    for (const char* const name : {"roctxMarkA", "roctxThreadRangeA", "roctxProcessRangeA"}) {
        operation(Api::marker_range, name);
    }
}

// Returns the definitions that warpwave has stored, if it wrote the database.
std::string RestoredNames::define_process() {
    Statement row(database_, fmt::format("SELECT pid, ppid, init, hostname, fini, command, "
                                         "machine_id, P.extdata FROM {} P "
                                         "LEFT JOIN {} N ON N.id = P.nid",
                                         set_["info_process"], set_["info_node"]));
    if (!row.next_row()) throw Error(database_.failure + ": it describes no process");
    Process process;
    Origin origin;
    std::string command;
    std::string extdata;
    row.read(0, process.pid, process.parent_pid, process.start_ns, process.host, ending_.end_ns,
             command, origin.machine_id, extdata);
    if (row.next_row()) throw Error(database_.failure + ": several processes share their tables");
    process.command = split(command, ' ');
    writer_.define(process);
    writer_.define(origin);
    return Extdata(extdata).text("wwt_definitions");
}

void RestoredNames::define_agents(analysis::AgentIndex index) {
    const bool is_absolute = index == analysis::AgentIndex::absolute;
    Statement row(
        database_,
        fmt::format("SELECT id, {} + 1, name, vendor_name, product_name, model_name, "
                    "type, extdata FROM {}",
                    is_absolute ? "absolute_index" : "logical_index", set_["info_agent"]));
    while (row.next_row()) {
        Agent agent{.kfd = KfdNode{}};
        std::string type;
        row.read(1, agent.id, agent.name, agent.vendor, agent.product, agent.kfd->model, type);
        agents_[row.integer(0)] = agent.id;
        if (row.is_null(2) && type.empty()) continue;  // it only stands in for one
        if (type == "CPU") agent.type = AgentType::cpu;
        if (type == "GPU") agent.type = AgentType::gpu;
        agent.kfd->numbers = numbers_of(Extdata(row.text(7)));
        writer_.define(agent);
    }
}

void RestoredNames::define_kernels() {
    Statement row(database_, fmt::format("SELECT agent_id, S.id, coalesce(display_name, "
                                         "kernel_name), group_segment_size, arch_vgpr_count, "
                                         "accum_vgpr_count, sgpr_count FROM {} S "
                                         "LEFT JOIN {} O ON O.id = S.code_object_id",
                                         set_["info_kernel_symbol"], set_["info_code_object"]));
    while (row.next_row()) {
        Kernel kernel{.agent = agent(row, 0)};
        row.read(1, kernel.id, kernel.name, kernel.static_shared_bytes, kernel.registers,
                 kernel.accumulation_registers, kernel.scalar_registers);
        writer_.define(kernel);
    }
}

void RestoredNames::read_counters() {
    Statement row(database_,
                  "SELECT id, agent_id, name, description, block, expression, is_constant FROM " +
                      set_["info_pmc"]);
    while (row.next_row()) {
        Counter counter{.id = static_cast<CounterId>(counters_.size()), .agent = agent(row, 1)};
        row.read(2, counter.name, counter.description, counter.block, counter.expression,
                 counter.is_constant);
        counters_[row.integer(0)] = counter;
    }
}

// They replace those that were pieced together from the columns.
void RestoredNames::define_exactly(const std::string& encoded) {
    std::vector<Definition> definitions;
    try {
        const std::string bytes = from_hex(encoded);
        for (std::string_view rest = bytes; !rest.empty();) {
            if (auto next = decode(take_sized(rest))) definitions.push_back(std::move(*next));
        }
    } catch (const Error& error) {
        throw Error(database_.failure + ": its wwt_definitions are damaged: " + error.what());
    }
    for (const Definition& definition : definitions) {
        if (const auto* const ending = std::get_if<Ending>(&definition)) {
            ending_ = *ending;
            continue;
        }
        if (const auto* const named = std::get_if<Operation>(&definition)) {
            operations_[named->api][named->name] = named->id;
            std::uint32_t& next = next_operations_[named->api];
            next = std::max(next, named->id + 1U);
        }
        writer_.define(definition);
    }
}

AgentId RestoredNames::agent(const Statement& row, int column) const {
    if (row.is_null(column)) return AgentId::none;
    const auto found = agents_.find(row.integer(column));
    return found != agents_.end() ? found->second : static_cast<AgentId>(row.integer(column) + 1);
}

AgentId RestoredNames::agent_of_counter(std::int64_t row) const {
    const auto found = counters_.find(row);
    return found != counters_.end() ? found->second.agent : AgentId::none;
}

const std::string& RestoredNames::string(std::int64_t row) {
    const auto [entry, is_new] = strings_.try_emplace(row);
    if (is_new && string_finder_.with(row).next_row()) entry->second = string_finder_.text(0);
    return entry->second;
}

TextId RestoredNames::text(const std::string& text) {
    const auto [entry, is_new] = texts_.try_emplace(text, static_cast<TextId>(texts_.size() + 1));
    if (is_new) writer_.define(Text{entry->second, text});
    return entry->second;
}

std::uint16_t RestoredNames::operation(Api api, const std::string& name) {
    const auto [entry, is_new] = operations_[api].try_emplace(name);
    if (!is_new) return entry->second;
    const std::uint32_t id = next_operations_[api]++;
    if (id > std::numeric_limits<std::uint16_t>::max()) {
        throw Error(database_.failure + ": one API has more than 65,536 functions");
    }
    entry->second = static_cast<std::uint16_t>(id);
    writer_.define(Operation{api, entry->second, name});
    return entry->second;
}

// rocprofv3 has one row for a counter, whichever agents count it.
CounterId RestoredNames::counter(std::int64_t row, AgentId agent) {
    const auto found = counters_.find(row);
    if (found == counters_.end()) return static_cast<CounterId>(counters_.size());
    if (defined_counters_.emplace(row, agent).second) {
        Counter on_agent = found->second;
        on_agent.agent = agent;
        writer_.define(on_agent);
    }
    return found->second.id;
}

}  // namespace warpwave::exports::rocpd
