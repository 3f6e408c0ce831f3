#include "export/rocpd/info_tables.hpp"

#include <fmt/core.h>

#include "base/utf8.hpp"
#include "base/varint.hpp"
#include "export/completeness.hpp"
#include "export/json/inventory.hpp"
#include "export/json/objects.hpp"
#include "export/rocpd/extdata.hpp"
#include "export/values.hpp"

namespace warpwave::exports::rocpd {
namespace {

// Those of the trace's definitions that the tables do not hold in full, with the timeline's times.
std::string encoded_definitions(const analysis::Source& source) {
    const trace::Catalog& catalog = source.catalog();
    std::string bytes;
    const auto add = [&](const records::Definition& each) { append_sized(bytes, encode(each)); };
    records::Process process = catalog.process;
    process.start_ns = source.start_ns();
    add(process);
    records::Ending ending = catalog.ending.value_or(records::Ending{});
    ending.end_ns = source.end_ns();
    add(ending);
    records::Origin origin = catalog.origin;
    origin.environment.clear();
    add(origin);
    for (records::ClockPair pair : catalog.clock_pairs) {
        pair.boottime_ns += source.shift_ns;
        add(pair);
    }
    for (const auto& [id, agent] : catalog.agents) add(agent);
    for (const auto& [id, name] : catalog.thread_names) add(records::ThreadName{id, name});
    for (const auto& [key, name] : catalog.operation_names) {
        add(records::Operation{key.first, key.second, name});
    }
    for (const records::Notice& notice : catalog.notices) add(notice);
    for (const records::Loss& loss : catalog.losses) add(loss);
    return bytes;
}

std::string process_extdata(std::string config, const analysis::Source& source) {
    const trace::Catalog& catalog = source.catalog();
    ExtdataWriter extdata(std::move(config));
    if (catalog.origin.rank) extdata.add("rank", *catalog.origin.rank);
    extdata.add_unless_zero("world_size", catalog.origin.world_size);
    std::uint64_t lost = 0;
    for (const records::Loss& loss : catalog.losses) lost += loss.count;
    extdata.add("lost_records", lost).add("completeness", completeness(catalog));
    if (const std::string mark = incompleteness(catalog); !mark.empty()) {
        extdata.add("incomplete", mark);
    }
    return extdata.add("wwt_definitions", to_hex(encoded_definitions(source))).text();
}

void write_process(const Database& database, const TableSet& set, const analysis::Source& source,
                   std::string config) {
    const records::Process& process = source.catalog().process;
    const records::Origin& origin = source.catalog().origin;
    const json::Node node = json::node_of(source.catalog());
    Inserter nodes(database, set["info_node"],
                   "id, hash, machine_id, system_name, hostname, release, version, hardware_name, "
                   "domain_name");
    nodes.add(node.id, node.hash, origin.machine_id, origin.system_name, process.host,
              origin.release, origin.version, origin.hardware_name, origin.domain_name);
    nodes.flush();

    std::string command;
    for (const std::string& word : process.command) command.append(word).append(" ");
    if (!command.empty()) command.pop_back();
    ExtdataWriter environment;
    for (const auto& [name, value] : origin.environment) environment.add(name, value);
    Inserter processes(database, set["info_process"],
                       "id, nid, ppid, pid, init, fini, start, end, command, environment, extdata");
    processes.add(process.pid, node.id, process.parent_pid, process.pid, source.start_ns(),
                  source.end_ns(), source.start_ns(), source.end_ns(), command, environment.text(),
                  process_extdata(std::move(config), source));
    processes.flush();
}

void write_code_objects(const Database& database, const TableSet& set,
                        const json::Inventory& inventory, InfoTables& info) {
    Inserter rows(database, set["info_code_object"],
                  "id, nid, pid, agent_id, uri, load_base, load_size, load_delta, extdata");
    for (const auto& [id, object] : inventory.objects) {
        rows.add(id, info.nid(), info.pid(), info.agent(object.agent), object.uri,
                 object.load_address, object.load_bytes, object.load_delta,
                 json::code_object_text(object));
    }
    rows.flush();
}

void write_kernel_symbols(const Database& database, const TableSet& set,
                          const json::Inventory& inventory, const InfoTables& info,
                          analysis::Names names) {
    Inserter rows(database, set["info_kernel_symbol"],
                  "id, nid, pid, code_object_id, kernel_name, display_name, kernel_object, "
                  "kernarg_segment_size, kernarg_segment_alignment, group_segment_size, "
                  "private_segment_size, sgpr_count, arch_vgpr_count, accum_vgpr_count, extdata");
    for (const auto& [id, symbol] : inventory.symbols) {
        const auto& [kernel, loaded] = symbol;
        rows.add(id, info.nid(), info.pid(), loaded.object, kernel.name + loaded.suffix,
                 names.kernel(id), loaded.descriptor, loaded.argument_bytes,
                 loaded.argument_alignment, kernel.static_shared_bytes, loaded.private_bytes,
                 kernel.scalar_registers, kernel.registers, kernel.accumulation_registers,
                 json::kernel_symbol_text(symbol, names.kernel(id)));
    }
    rows.flush();
}

std::uint64_t device_id(const records::Agent& agent) {
    for (const AgentNumber& each : agent_numbers(agent)) {
        if (each.key == "device_id") return each.value;
    }
    return 0;
}

}  // namespace

InfoTables::InfoTables(const Database& database, const TableSet& set, const Request& request,
                       const analysis::Source& source)
    : catalog_(source.catalog()),
      nid_(static_cast<std::int64_t>(json::node_of(catalog_).id)),
      strings_(database, set["string"], "id, string"),
      threads_(database, set["info_thread"], "id, nid, ppid, pid, tid, name"),
      agents_(database, set["info_agent"],
              "id, nid, pid, type, absolute_index, logical_index, type_index, uuid, name, "
              "model_name, vendor_name, product_name, user_name, extdata"),
      counters_(database, set["info_pmc"],
                "id, nid, pid, agent_id, target_arch, name, symbol, description, component, "
                "value_type, block, expression, is_constant, is_derived, extdata"),
      tracks_(database, set["track"], "id, nid, pid, tid, name_id"),
      queues_{"Queue", {database, set["info_queue"], "id, nid, pid, name"}},
      streams_{"Stream", {database, set["info_stream"], "id, nid, pid, name"}} {
    const json::Inventory inventory = json::take_inventory(source);
    write_process(database, set, source, json::config_text(request, inventory));
    string("");
    queue(QueueId::none);
    stream(StreamId::default_stream);
    for (const auto& [id, defined] : catalog_.agents) agent(id);
    for (const auto& [key, defined] : catalog_.counters) counter(key.first, key.second);
    write_code_objects(database, set, inventory, *this);
    write_kernel_symbols(database, set, inventory, *this, {catalog_, request.settings.naming});
}

std::int64_t InfoTables::string(std::string_view text) {
    const auto [entry, is_new] = string_ids_.try_emplace(valid_utf8(text), string_ids_.size() + 1);
    if (is_new) strings_.add(entry->second, entry->first);
    return entry->second;
}

std::int64_t InfoTables::thread(ThreadId id) {
    if (known_threads_.insert(id).second) {
        const std::string_view name = catalog_.thread_name(id);
        threads_.add(id, nid_, catalog_.process.parent_pid, pid(), id,
                     name.empty() ? std::nullopt : std::optional(name));
    }
    return number(id);
}

std::int64_t InfoTables::Lanes::id(const InfoTables& owner, std::uint32_t handle) {
    if (known.insert(handle).second) {
        rows.add(handle, owner.nid(), owner.pid(),
                 handle == 0 ? "Default " + noun : fmt::format("{} {}", noun, known.size() - 2));
    }
    return handle;
}

std::int64_t InfoTables::track(ThreadId id, std::int64_t name) {
    const auto [entry, is_new] = track_ids_.try_emplace({id, name}, track_ids_.size() + 1);
    if (is_new) tracks_.add(entry->second, nid_, pid(), thread(id), name);
    return entry->second;
}

std::int64_t InfoTables::counter(AgentId agent_id, CounterId id) {
    const auto [entry, is_new] = counter_ids_.try_emplace({agent_id, id}, number(id));
    std::int64_t& row = entry->second;
    if (!is_new) return row;
    // One id may stand for a counter on each agent.
    constexpr std::int64_t first_spare = std::int64_t{1} << 32;
    if (counter_rows_.contains(row)) row = std::max(*counter_rows_.rbegin() + 1, first_spare);
    counter_rows_.insert(row);
    const records::Counter& defined = catalog_.counter(agent_id, id);
    counters_.add(row, nid_, pid(), agent(agent_id), "GPU", defined.name, defined.name,
                  defined.description, "rocm", "ABS", defined.block, defined.expression,
                  defined.is_constant, !defined.expression.empty(), json::counter_text(defined));
    return row;
}

std::int64_t InfoTables::agent(AgentId id) {
    const std::int64_t row = std::int64_t{number(id)} - 1;
    if (!known_agents_.insert(id).second) return row;
    const auto found = catalog_.agents.find(id);
    if (found == catalog_.agents.end()) {
        const auto index = row >= 0 ? std::optional(row) : std::nullopt;
        agents_.add(row, nid_, pid(), nullptr, index, index, nullptr, nullptr, nullptr, nullptr,
                    nullptr, nullptr, nullptr, "{}");
        return row;
    }
    const records::Agent& defined = found->second;
    const std::string_view type = type_name(defined.type);
    const analysis::Names by_type(catalog_, {.agents = analysis::AgentIndex::type_relative});
    agents_.add(row, nid_, pid(), type != "UNK" ? std::optional(type) : std::nullopt, row, row,
                by_type.agent_index(id), device_id(defined), defined.name,
                defined.kfd ? defined.kfd->model : "", defined.vendor, defined.product,
                defined.product, json::agent_text(catalog_, defined));
    return row;
}

void InfoTables::flush() {
    for (Inserter* rows :
         {&strings_, &threads_, &agents_, &counters_, &tracks_, &queues_.rows, &streams_.rows}) {
        rows->flush();
    }
}

}  // namespace warpwave::exports::rocpd
