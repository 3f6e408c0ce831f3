#include "export/rocpd/restore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "analysis/names.hpp"
#include "base/spelling.hpp"
#include "export/rocpd/extdata.hpp"
#include "export/rocpd/restored_names.hpp"
#include "trace/readings.hpp"

namespace warpwave::exports::rocpd {
namespace {

using namespace records;

// With or without _EXT, which ROCm 6 did not have.
std::optional<Api> api_named(const std::string& category) {
    for (std::uint16_t id = 1; id <= number(Api::cuda_driver); ++id) {
        const std::string_view name = analysis::name_of(Api{id});
        if (name == category || name == category + "_EXT") return Api{id};
    }
    return std::nullopt;
}

CopyOperation copy_named(std::string_view name) {
    for (std::uint32_t id = 1; id <= number(CopyOperation::memset); ++id) {
        if (analysis::name_of(CopyOperation{id}) == name) return CopyOperation{id};
    }
    return CopyOperation::none;
}

AllocationOperation allocation_named(std::string_view type, bool is_virtual) {
    using enum AllocationOperation;
    if (type == "ALLOC" || type == "REALLOC") return is_virtual ? vmem_allocate : allocate;
    if (type == "FREE" || type == "RECLAIM") return is_virtual ? vmem_free : free;
    return none;
}

ScratchOperation scratch_named(std::string_view type) {
    if (type == "ALLOC" || type == "REALLOC") return ScratchOperation::allocate;
    if (type == "FREE") return ScratchOperation::free;
    return type == "RECLAIM" ? ScratchOperation::async_reclaim : ScratchOperation::none;
}

void add_extdata(DeviceWork& work, const Extdata& extdata) {
    work.timing = timing_named(extdata.text("timing")).value_or(Timing::measured);
    work.graph = static_cast<std::uint32_t>(extdata.number("graph"));
    work.graph_node = static_cast<std::uint32_t>(extdata.number("graph_node"));
}

// Of a dispatch K and its event E.
constexpr std::string_view launch_columns =
    "K.agent_id, K.region_name_id, K.extdata, K.start, K.end, E.stack_id, K.tid, K.queue_id, "
    "K.stream_id, K.dispatch_id, K.kernel_id, K.grid_size_x, K.grid_size_y, K.grid_size_z, "
    "K.workgroup_size_x, K.workgroup_size_y, K.workgroup_size_z, K.group_segment_size, "
    "K.private_segment_size";

// Rows are read in the order of their events, which is that of recording. Every join is an outer
// one, so that a missing row loses no record.
class Restorer {
  public:
    Restorer(const Database& database, const TableSet& set, const std::string& path,
             const RestoreSettings& settings)
        : database_(database),
          set_(set),
          settings_(settings),
          writer_(path),
          names_(database, set, writer_, settings.agents) {}

    void restore_calls() {
        Statement row(
            database_,
            fmt::format("SELECT event_id, category_id, name_id, 0, E.extdata, start, R.end, "
                        "stack_id, parent_stack_id, tid FROM {0} R "
                        "LEFT JOIN {3} E ON E.id = event_id UNION ALL "
                        "SELECT event_id, category_id, name_id, 1, E.extdata, timestamp, "
                        "timestamp, stack_id, parent_stack_id, tid FROM {1} "
                        "LEFT JOIN {2} T ON T.id = track_id LEFT JOIN {3} E ON E.id = event_id "
                        "ORDER BY 1",
                        set_["region"], set_["sample"], set_["track"], set_["event"]));
        while (row.next_row()) restore_call(row);
    }

    void restore_kernels() {
        Statement row = rows_of("kernel_dispatch", launch_columns);
        while (row.next_row()) {
            const Extdata extdata(row.text(2));
            const KernelDispatch launch = launch_of(row, 0, extdata);
            const bool is_sampled = extdata.has("only_sampled");
            if (settings_.lists_counted_kernels || !(is_sampled || extdata.has("only_counted"))) {
                add(launch);
            } else if (is_sampled) {
                add(CountedDispatch{launch, ReadingId{++last_reading_}});
            }
        }
    }

    void restore_copies() {
        Statement row = rows_of("memory_copy",
                                "src_agent_id, dst_agent_id, name_id, K.extdata, start, K.end, "
                                "stack_id, tid, queue_id, stream_id, size");
        while (row.next_row()) {
            MemoryCopy copy{.source = names_.agent(row, 0),
                            .destination = names_.agent(row, 1),
                            .operation = copy_named(names_.string(row.integer(2)))};
            DeviceWork& work = copy.work;
            row.read(4, work.start_ns, work.end_ns, work.correlation, work.thread, work.queue,
                     work.stream, copy.size_bytes);
            const Extdata extdata(row.text(3));
            add_extdata(work, extdata);
            work.queue = static_cast<QueueId>(extdata.number("queue_id", number(work.queue)));
            copy.pageable = extdata.number("pageable") != 0;
            add(copy);
        }
    }

    void restore_allocations() {
        Statement row = rows_of("memory_allocate",
                                "agent_id, type, level, K.extdata, start, K.end, stack_id, tid, "
                                "size, address, queue_id");
        const auto add_with_columns = [&](auto event) {
            event.agent = names_.agent(row, 0);
            row.read(4, event.start_ns, event.end_ns, event.correlation, event.thread,
                     event.size_bytes);
            add(event);
        };
        while (row.next_row()) {
            if (row.text(2) == "SCRATCH") {
                add_with_columns(ScratchMemory{
                    .queue = static_cast<QueueId>(row.integer(10)),
                    .operation = scratch_named(row.text(1)),
                    .flags = static_cast<std::uint32_t>(Extdata(row.text(3)).number("flags"))});
            } else {
                add_with_columns(MemoryAllocation{
                    .address = static_cast<std::uint64_t>(row.integer(9)),
                    .operation = allocation_named(row.text(1), row.text(2) == "VIRTUAL")});
            }
        }
    }

    void restore_counters() {
        Statement row(database_, fmt::format("SELECT V.event_id, pmc_id, value, V.extdata, {} "
                                             "FROM {} V LEFT JOIN {} K ON K.event_id = V.event_id "
                                             "LEFT JOIN {} E ON E.id = V.event_id ORDER BY V.id",
                                             launch_columns, set_["pmc_event"],
                                             set_["kernel_dispatch"], set_["event"]));
        std::optional<std::array<std::uint64_t, 3>> current;
        std::string extdata_text = "{}";
        Extdata extdata(extdata_text);
        while (row.next_row()) {
            if (row.text(3) != extdata_text) extdata = Extdata(extdata_text = row.text(3));
            const std::array key{static_cast<std::uint64_t>(row.integer(0)),
                                 extdata.number("replay_pass"), extdata.number("sample")};
            if (std::exchange(current, key) != key) begin_reading(row, extdata);
            add_value(row);
        }
        end_reading();
    }

    std::vector<std::string> finish() {
        flush();
        writer_.define(names_.ending());
        writer_.close();
        if (stray_values_ > 0) {
            remarks_.push_back(
                fmt::format("counter values of no kernel are left out: {}", stray_values_));
        }
        return remarks_;
    }

  private:
    Statement rows_of(std::string_view table, std::string_view columns) const {
        return {database_, fmt::format("SELECT {} FROM {} K LEFT JOIN {} E ON E.id = K.event_id "
                                       "ORDER BY K.event_id",
                                       columns, set_[table], set_["event"])};
    }

    std::optional<Api> api_of(std::int64_t category) {
        const auto [entry, is_new] = apis_.try_emplace(category);
        if (is_new) entry->second = api_named(names_.string(category));
        if (is_new && !entry->second) {
            remarks_.push_back("records of the category " + in_quotes(names_.string(category)) +
                               " are taken as markers");
        }
        return entry->second;
    }

    void restore_call(const Statement& row) {
        const bool is_sample = row.integer(3) != 0;
        if (is_sample && names_.string(row.integer(1)) == "COUNTER_SAMPLE") return;
        const std::optional<Api> api = api_of(row.integer(1));
        const Extdata extdata(row.text(4));
        ApiCall call{.api = api.value_or(Api::marker_range)};
        row.read(5, call.start_ns, call.end_ns, call.correlation, call.ancestor, call.thread);
        const std::string& name = names_.string(row.integer(2));
        const std::string function = extdata.has("operation") ? extdata.text("operation") : name;
        const bool is_marker = call.api == Api::marker_range || call.api == Api::marker_core;
        const bool is_function = api && (!is_marker || function.starts_with("roctx"));
        const char* const usual = is_sample ? "roctxMarkA" : "roctxThreadRangeA";
        call.operation = names_.operation(call.api, is_function ? function : usual);
        if (extdata.has("message")) return add(Marker{call, names_.text(extdata.text("message"))});
        if (is_function) return add(call);
        add(Marker{call, names_.text(function)});
    }

    KernelDispatch launch_of(const Statement& row, int first, const Extdata& extdata) {
        KernelDispatch launch{.agent = names_.agent(row, first)};
        const std::string& label = names_.string(row.integer(first + 1));
        if (!row.is_null(first + 1) && !label.empty()) launch.label = names_.text(label);
        DeviceWork& work = launch.work;
        row.read(first + 3, work.start_ns, work.end_ns, work.correlation, work.thread, work.queue,
                 work.stream, launch.dispatch, launch.kernel, launch.grid.x, launch.grid.y,
                 launch.grid.z, launch.workgroup.x, launch.workgroup.y, launch.workgroup.z,
                 launch.shared_bytes, launch.private_bytes);
        add_extdata(work, extdata);
        return launch;
    }

    void begin_reading(const Statement& row, const Extdata& extdata) {
        end_reading();
        constexpr int first = 4;
        const bool has_launch = !row.is_null(first);
        KernelDispatch launch{.dispatch = DispatchId{extdata.number("dispatch_id")},
                              .kernel = static_cast<KernelId>(extdata.number("kernel_id")),
                              .agent = names_.agent_of_counter(row.integer(1))};
        if (has_launch) launch = launch_of(row, first, Extdata(row.text(first + 2)));
        DeviceWork& run = launch.work;
        run.start_ns = extdata.number("start", run.start_ns);
        run.end_ns = extdata.number("end", run.end_ns);
        run.timing = timing_named(extdata.text("timing")).value_or(run.timing);
        const ReadingId id{++last_reading_};
        reading_agent_ = launch.agent;
        if (extdata.has("sample")) {
            reading_ = {CounterSample{run.start_ns, run.end_ns, id, launch.dispatch, launch.kernel,
                                      launch.agent, 0, extdata.has("follows_loss")}};
        } else if (has_launch) {
            const auto pass = static_cast<std::uint32_t>(extdata.number("replay_pass"));
            reading_ = {CountedDispatch{.launch = launch, .reading = id, .pass = pass}};
        }
    }

    // A counter's instances must be together.
    void add_value(const Statement& row) {
        if (!reading_) return void(++stray_values_);
        const Value stored = row.value(2);  // SQLite has NULL for a NaN
        const double* const real = std::get_if<double>(&stored);
        CounterValue value{ReadingId{last_reading_}, names_.counter(row.integer(1), reading_agent_),
                           0, real != nullptr ? *real : std::numeric_limits<double>::quiet_NaN()};
        std::vector<CounterValue>& values = reading_->values;
        const auto previous = std::ranges::find(values.rbegin(), values.rend(), value.counter,
                                                &CounterValue::counter);
        if (previous == values.rend()) return values.push_back(value);
        value.instance = previous->instance + 1;
        values.insert(previous.base(), value);
    }

    void end_reading() {
        if (!reading_) return;
        const auto add_subject = [this](auto& subject) {
            subject.value_count = static_cast<std::uint32_t>(reading_->values.size());
            add(subject);
        };
        std::visit(add_subject, reading_->subject);
        for (const CounterValue& value : reading_->values) add(value);
        reading_.reset();
    }

    template <typename Event>
    void add(const Event& event) {
        // Markers share a CSV file with some calls, and would lose their order in long blocks.
        constexpr bool is_call = Event::kind == ApiCall::kind;
        if constexpr (is_call || Event::kind == Marker::kind) {
            if (!blocks_[number(is_call ? Marker::kind : ApiCall::kind)].empty()) flush();
        }
        constexpr std::size_t block_records = 8192;
        std::vector<std::byte>& block = blocks_[number(Event::kind)];
        const auto bytes = std::as_bytes(std::span(&event, 1));
        block.insert(block.end(), bytes.begin(), bytes.end());
        if (block.size() >= block_records * sizeof event) flush();
    }

    // In the order of the kinds, values follow what they were read for.
    void flush() {
        for (std::size_t kind = 0; kind < blocks_.size(); ++kind) {
            writer_.write_events(static_cast<EventKind>(kind), blocks_[kind]);
            blocks_[kind].clear();
        }
    }

    const Database& database_;
    const TableSet& set_;
    const RestoreSettings& settings_;
    trace::Writer writer_;
    RestoredNames names_;
    std::array<std::vector<std::byte>, event_kind_count> blocks_;
    std::unordered_map<std::int64_t, std::optional<Api>> apis_;
    std::optional<trace::Reading> reading_;
    AgentId reading_agent_{};
    std::uint64_t last_reading_ = 0;
    std::uint64_t stray_values_ = 0;
    std::vector<std::string> remarks_;
};

}  // namespace

std::vector<std::string> restore_trace(const Database& database, const TableSet& set,
                                       const std::string& path, const RestoreSettings& settings) {
    Restorer restorer(database, set, path, settings);
    restorer.restore_calls();
    restorer.restore_kernels();
    restorer.restore_copies();
    restorer.restore_allocations();
    restorer.restore_counters();
    return restorer.finish();
}

}  // namespace warpwave::exports::rocpd
