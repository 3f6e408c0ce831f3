#include "export/rocpd/record_tables.hpp"

#include <bitset>

#include "analysis/names.hpp"
#include "base/overloaded.hpp"
#include "export/rocpd/extdata.hpp"
#include "export/rocpd/info_tables.hpp"
#include "trace/readings.hpp"

namespace warpwave::exports::rocpd {
namespace {

using namespace records;
using analysis::Domain;

// A row's id is its correlation or dispatch id. One that is 0, taken or huge gives way to a spare.
class RowIds {
  public:
    std::int64_t claim(std::uint64_t wanted) {
        if (wanted == 0 || wanted >= first_spare) return next_spare_++;
        auto bit = pages_[wanted / page_ids][wanted % page_ids];
        if (bit) return next_spare_++;
        bit = true;
        return static_cast<std::int64_t>(wanted);
    }

    bool is_taken(std::uint64_t id) const {
        const auto page = pages_.find(id / page_ids);
        return page != pages_.end() && page->second[id % page_ids];
    }

  private:
    static constexpr std::uint64_t first_spare = 1ULL << 48;
    static constexpr std::size_t page_ids = 256;

    std::unordered_map<std::uint64_t, std::bitset<page_ids>> pages_;
    std::int64_t next_spare_ = first_spare;
};

ExtdataWriter extdata_of(const DeviceWork& work) {
    ExtdataWriter extdata;
    if (work.timing != Timing::measured) extdata.add("timing", name_of(work.timing));
    extdata.add_unless_zero("graph", work.graph);
    extdata.add_unless_zero("graph_node", work.graph_node);
    return extdata;
}

using Type = std::optional<std::string_view>;

Type type_of(AllocationOperation operation) {
    using enum AllocationOperation;
    if (operation == allocate || operation == vmem_allocate) return "ALLOC";
    return operation == free || operation == vmem_free ? Type("FREE") : std::nullopt;
}

Type type_of(ScratchOperation operation) {
    if (operation == ScratchOperation::allocate) return "ALLOC";
    if (operation == ScratchOperation::free) return "FREE";
    return operation == ScratchOperation::async_reclaim ? Type("RECLAIM") : std::nullopt;
}

class RecordTables {
  public:
    RecordTables(const Database& database, const TableSet& set, InfoTables& info,
                 const trace::Catalog& catalog)
        : database_(database), set_(set), info_(info), catalog_(catalog) {}

    void operator()(const ApiCall& call) { write_call(call, nullptr); }
    void operator()(const Marker& marker) { write_call(marker.call, &catalog_.text(marker.text)); }
    void operator()(const KernelDispatch& launch) { write_launch(launch, extdata_of(launch.work)); }

    void operator()(const MemoryCopy& copy) {
        const DeviceWork& work = copy.work;
        ExtdataWriter extdata = extdata_of(work);
        extdata.add_unless_zero("queue_id", number(work.queue));
        extdata.add_unless_zero("pageable", copy.pageable);
        copies_.add(info_.nid(), info_.pid(), info_.thread(work.thread), work.start_ns, work.end_ns,
                    info_.string(analysis::name_of(copy.operation)), info_.agent(copy.destination),
                    info_.agent(copy.source), copy.size_bytes, info_.stream(work.stream),
                    write_event(category(Domain::memory_copy), work.correlation, work.correlation),
                    extdata.text());
    }

    void operator()(const MemoryAllocation& event) {
        const bool is_virtual = event.operation == AllocationOperation::vmem_allocate ||
                                event.operation == AllocationOperation::vmem_free;
        allocations_.add(info_.nid(), info_.pid(), info_.thread(event.thread),
                         info_.agent_if_any(event.agent), type_of(event.operation),
                         is_virtual ? "VIRTUAL" : "REAL", event.start_ns, event.end_ns,
                         event.address, event.size_bytes, nullptr,
                         write_event(category(Domain::memory_allocation), event.correlation), "{}");
    }

    void operator()(const ScratchMemory& event) {
        allocations_.add(info_.nid(), info_.pid(), info_.thread(event.thread),
                         info_.agent_if_any(event.agent), type_of(event.operation), "SCRATCH",
                         event.start_ns, event.end_ns, nullptr, event.size_bytes,
                         info_.queue(event.queue),
                         write_event(category(Domain::scratch_memory), event.correlation),
                         ExtdataWriter().add("flags", std::to_string(event.flags)).text());
    }

    // These come after every kernel, and samples come last, since values refer to a kernel's row.
    void write_reading(const CountedDispatch& counted, const std::vector<CounterValue>& values) {
        const KernelDispatch& launch = counted.launch;
        const DeviceWork& run = launch.work;
        std::optional<DispatchRow> row = find(launch.dispatch, launch.kernel, launch.agent);
        if (!row) {
            ExtdataWriter extdata = extdata_of(run);
            extdata.add(values.empty() ? "only_sampled" : "only_counted", 1);
            row = write_launch(launch, extdata);
        }
        ExtdataWriter extdata;
        extdata.add_unless_zero("replay_pass", counted.pass);
        if (run.start_ns != row->start_ns || run.end_ns != row->end_ns) {
            extdata.add("start", run.start_ns).add("end", run.end_ns);
            extdata.add("timing", name_of(run.timing));
        }
        write_values(row->event, launch.agent, values, extdata);
    }

    void write_reading(const CounterSample& sample, const std::vector<CounterValue>& values) {
        ExtdataWriter extdata;
        extdata.add("sample", number(sample.reading));
        extdata.add("start", sample.start_ns).add("end", sample.end_ns);
        extdata.add_unless_zero("follows_loss", sample.follows_loss);
        if (const auto row = find(sample.dispatch, sample.kernel, sample.agent)) {
            return write_values(row->event, sample.agent, values, extdata);
        }
        extdata.add("dispatch_id", number(sample.dispatch)).add("kernel_id", number(sample.kernel));
        const std::int64_t name = info_.string("COUNTER_SAMPLE");
        const std::int64_t event = write_event(name, CorrelationId::none);
        samples_.add(call_ids_.claim(0), info_.track(ThreadId{catalog_.process.pid}, name),
                     sample.end_ns, event);
        write_values(event, sample.agent, values, extdata);
    }

    void flush() {
        for (Inserter* rows :
             {&events_, &regions_, &samples_, &dispatches_, &copies_, &allocations_, &values_}) {
            rows->flush();
        }
    }

  private:
    struct DispatchRow {
        std::int64_t event = 0;
        std::uint64_t start_ns = 0;
        std::uint64_t end_ns = 0;
    };

    struct CallNames {
        std::int64_t category = 0;
        std::int64_t function = 0;
    };

    std::int64_t category(Domain domain) {
        std::int64_t& id = categories_[number(domain)];
        return id != 0 ? id : id = info_.string(analysis::name_of(domain));
    }

    const CallNames& names_of(const ApiCall& call) {
        CallNames& names = call_names_[std::uint32_t{number(call.api)} << 16 | call.operation];
        if (names.category != 0) return names;
        return names = {info_.string(analysis::name_of(call.api)),
                        info_.string(catalog_.operation_name(call.api, call.operation))};
    }

    std::int64_t label(TextId text) {
        std::int64_t& id = labels_[text];
        return id != 0 ? id : id = info_.string(text != TextId::none ? catalog_.text(text) : "");
    }

    std::int64_t write_event(std::int64_t category_id, CorrelationId own, CorrelationId parent = {},
                             std::string_view extdata = "{}") {
        events_.add(++last_event_, category_id, own, parent, 0, extdata);
        return last_event_;
    }

    void write_call(const ApiCall& call, const std::string* message) {
        const CallNames& names = names_of(call);
        const bool is_instant = call.start_ns == call.end_ns;
        ExtdataWriter extdata;
        if (message != nullptr) extdata.add("message", *message);
        if (is_instant) {
            // A sample has only the name of its track.
            const std::string& function = catalog_.operation_name(call.api, call.operation);
            if (message == nullptr || function != "roctxMarkA") extdata.add("operation", function);
        }
        const std::int64_t event =
            write_event(names.category, call.correlation, call.ancestor, extdata.text());
        const std::int64_t id = call_ids_.claim(number(call.correlation));
        if (is_instant) {
            return samples_.add(id, info_.track(call.thread, names.category), call.start_ns, event);
        }
        regions_.add(id, info_.nid(), info_.pid(), info_.thread(call.thread), call.start_ns,
                     call.end_ns, names.function, event);
    }

    DispatchRow write_launch(const KernelDispatch& launch, const ExtdataWriter& extdata) {
        const DeviceWork& work = launch.work;
        const std::int64_t event =
            write_event(category(Domain::kernel_dispatch), work.correlation, work.correlation);
        dispatches_.add(dispatch_ids_.claim(number(launch.dispatch)), info_.nid(), info_.pid(),
                        info_.thread(work.thread), info_.agent(launch.agent), launch.kernel,
                        launch.dispatch, info_.queue(work.queue), info_.stream(work.stream),
                        work.start_ns, work.end_ns, launch.private_bytes, launch.shared_bytes,
                        launch.workgroup.x, launch.workgroup.y, launch.workgroup.z, launch.grid.x,
                        launch.grid.y, launch.grid.z, label(launch.label), event, extdata.text());
        return {event, work.start_ns, work.end_ns};
    }

    std::optional<DispatchRow> find(DispatchId dispatch, KernelId kernel, AgentId agent) {
        if (!dispatch_ids_.is_taken(number(dispatch))) return std::nullopt;
        dispatches_.flush();
        if (!finder_.with(dispatch, kernel, info_.agent(agent)).next_row()) return std::nullopt;
        DispatchRow row;
        finder_.read(0, row.event, row.start_ns, row.end_ns);
        finder_.reset();
        return row;
    }

    void write_values(std::int64_t event, AgentId agent, const std::vector<CounterValue>& values,
                      const ExtdataWriter& extdata) {
        for (const CounterValue& each : values) {
            values_.add(event, info_.counter(agent, each.counter), each.value, extdata.text());
        }
    }

    Inserter inserter(std::string_view table, std::string_view columns) const {
        return {database_, set_[table], columns};
    }

    const Database& database_;
    const TableSet& set_;
    InfoTables& info_;
    const trace::Catalog& catalog_;
    Inserter events_ =
        inserter("event", "id, category_id, stack_id, parent_stack_id, correlation_id, extdata");
    Inserter regions_ = inserter("region", "id, nid, pid, tid, start, end, name_id, event_id");
    Inserter samples_ = inserter("sample", "id, track_id, timestamp, event_id");
    Inserter dispatches_ = inserter(
        "kernel_dispatch",
        "id, nid, pid, tid, agent_id, kernel_id, dispatch_id, queue_id, stream_id, start, end, "
        "private_segment_size, group_segment_size, workgroup_size_x, workgroup_size_y, "
        "workgroup_size_z, grid_size_x, grid_size_y, grid_size_z, region_name_id, event_id, "
        "extdata");
    Inserter copies_ = inserter("memory_copy",
                                "nid, pid, tid, start, end, name_id, dst_agent_id, src_agent_id, "
                                "size, stream_id, event_id, extdata");
    Inserter allocations_ = inserter("memory_allocate",
                                     "nid, pid, tid, agent_id, type, level, start, end, address, "
                                     "size, queue_id, event_id, extdata");
    Inserter values_ = inserter("pmc_event", "event_id, pmc_id, value, extdata");
    Statement finder_{database_, "SELECT event_id, start, K.end FROM " + set_["kernel_dispatch"] +
                                     " K WHERE id = ? AND kernel_id = ? AND agent_id = ?"};
    std::int64_t last_event_ = 0;
    RowIds call_ids_;
    RowIds dispatch_ids_;
    std::array<std::int64_t, analysis::domain_count> categories_{};
    std::unordered_map<std::uint32_t, CallNames> call_names_;
    std::unordered_map<TextId, std::int64_t> labels_;
};

template <typename Subject>
void write_readings(const analysis::Source& source, RecordTables& records) {
    if (source.count_of(Subject::kind) == 0) return;
    trace::ReadingJoiner joiner;
    const auto write = [&](const std::optional<trace::Reading>& reading) {
        if (reading) records.write_reading(std::get<Subject>(reading->subject), reading->values);
    };
    source.for_each_event(Overloaded{[&](const Subject& subject) { write(joiner.add(subject)); },
                                     [&](const CounterValue& value) { write(joiner.add(value)); }});
}

}  // namespace

void write_records(const Database& database, const TableSet& set, const Request& request,
                   const analysis::Source& source) {
    InfoTables info(database, set, request, source);
    RecordTables records(database, set, info, source.catalog());
    source.for_each_event(records);
    write_readings<CountedDispatch>(source, records);
    write_readings<CounterSample>(source, records);
    records.flush();
    info.flush();
}

}  // namespace warpwave::exports::rocpd
