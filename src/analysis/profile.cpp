#include "analysis/profile.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/utf8.hpp"
#include "trace/reader.hpp"

namespace warpwave::analysis {
namespace {

// Names that exports would spell alike become one.
void add_rows(std::vector<Row>& rows, std::vector<Row> added) {
    std::unordered_map<std::string, std::size_t> places;
    for (std::size_t place = 0; place < rows.size(); ++place) {
        places[valid_utf8(rows[place].name)] = place;
    }
    for (Row& part : added) {
        const auto [place, is_new] = places.try_emplace(valid_utf8(part.name), rows.size());
        if (is_new) {
            rows.push_back(std::move(part));
        } else {
            rows[place->second].merge(part);
        }
    }
    sort_rows(rows);
}

// Sums by id while the trace is read, and by name at its end.
class Profiler {
  public:
    explicit Profiler(const Naming& naming) { profile_.naming = naming; }

    void operator()(const records::ApiCall& call) {
        calls_[std::uint32_t{number(call.api)} << 16 | call.operation].add(call.end_ns -
                                                                           call.start_ns);
    }

    void operator()(const records::Marker& marker) {
        markers_[marker.text].add(marker.call.end_ns - marker.call.start_ns);
    }

    void operator()(const records::KernelDispatch& dispatch) {
        const bool is_renamed = dispatch.label != TextId::none && profile_.naming.renames_kernels;
        add_work(is_renamed ? renamed_kernels_[dispatch.label] : kernels_[dispatch.kernel],
                 dispatch.work);
        profile_.agents_used.insert(dispatch.agent);
        if (dispatch.stack != StackId::none && dispatch.work.graph == 0) ++profile_.stack_count;
        inspection_.add(dispatch);
    }

    void operator()(const records::MemoryCopy& copy) {
        Row& row = copies_[copy.operation];
        add_work(row, copy.work);
        if (copy.work.timing != records::Timing::failed) row.size_bytes += copy.size_bytes;
        profile_.agents_used.insert({copy.source, copy.destination});
    }

    void operator()(const records::MemoryAllocation& allocation) {
        Row& row = allocations_[allocation.operation];
        row.add(allocation.end_ns - allocation.start_ns);
        row.size_bytes += allocation.size_bytes;
        profile_.agents_used.insert(allocation.agent);
    }

    void operator()(const records::ScratchMemory& scratch) {
        Row& row = scratch_[scratch.operation];
        row.add(scratch.end_ns - scratch.start_ns);
        row.size_bytes += scratch.size_bytes;
    }

    void operator()(const trace::PartOfReading auto& event) {
        ++profile_.counter_events;
        if (const auto reading = readings_.add(event)) counters_.add(*reading);
    }

    void operator()(const records::PcSample& sample) { inspection_.add(sample); }
    void operator()(const records::ProbedDispatch& dispatch) { inspection_.add(dispatch); }
    void operator()(const records::InstructionCount& count) { inspection_.add(count); }

    Profile finish(trace::Reader& reader) {
        profile_.inspection = inspection_.finish(reader);
        for (const auto& [id, agent] : profile_.inspection.agents) profile_.agents_used.insert(id);
        const trace::Catalog& catalog = reader.catalog();
        Names names(catalog, profile_.naming);
        for (const auto& [key, row] : calls_) {
            const auto api = static_cast<records::Api>(key >> 16);
            name(row, domain_of(api), catalog.operation_name(api, static_cast<std::uint16_t>(key)));
        }
        for (const auto& [id, row] : kernels_) {
            name(row, Domain::kernel_dispatch, names.kernel(id));
        }
        for (const auto& [id, row] : renamed_kernels_) {
            name(row, Domain::kernel_dispatch, catalog.text(id));
        }
        for (const auto& [id, row] : markers_) name(row, Domain::marker_api, catalog.text(id));
        for (const auto& [id, row] : copies_) name(row, Domain::memory_copy, name_of(id));
        for (const auto& [id, row] : allocations_)
            name(row, Domain::memory_allocation, name_of(id));
        for (const auto& [id, row] : scratch_) name(row, Domain::scratch_memory, name_of(id));

        for (std::size_t domain = 0; domain < domain_count; ++domain) {
            add_rows(profile_.rows[domain], std::move(named_[domain]));
        }
        for (const auto& [id, counter] : catalog.counters) profile_.agents_used.insert(id.first);
        profile_.counters = counters_.finish(catalog, names);
        profile_.catalog = catalog;
        return std::move(profile_);
    }

  private:
    void add_work(Row& row, const records::DeviceWork& work) {
        if (work.timing == records::Timing::measured) {
            row.add(work.end_ns - work.start_ns);
        } else {
            row.durations.add_untimed();
        }
        if (work.graph != 0) ++profile_.graph_node_count;
        if (number(work.timing) < profile_.work_by_timing.size()) {
            ++profile_.work_by_timing[number(work.timing)];
        }
    }

    void name(const Row& part, Domain domain, std::string_view text) {
        named_[number(domain)].push_back(
            {std::string(text), domain, part.durations, part.size_bytes, part.spread});
    }

    std::unordered_map<std::uint32_t, Row> calls_;
    std::unordered_map<KernelId, Row> kernels_;
    std::unordered_map<TextId, Row> renamed_kernels_;
    std::unordered_map<TextId, Row> markers_;
    std::map<records::CopyOperation, Row> copies_;
    std::map<records::AllocationOperation, Row> allocations_;
    std::map<records::ScratchOperation, Row> scratch_;
    std::array<std::vector<Row>, domain_count> named_;
    trace::ReadingJoiner readings_;
    CounterProfiler counters_;
    InspectionProfiler inspection_;
    Profile profile_;
};

}  // namespace

void sort_rows(std::vector<Row>& rows) {
    std::sort(rows.begin(), rows.end(), [](const Row& left, const Row& right) {
        const std::uint64_t left_ns = left.durations.total_ns();
        const std::uint64_t right_ns = right.durations.total_ns();
        return left_ns != right_ns ? left_ns > right_ns : left.name < right.name;
    });
}

Statistics total_of(const std::vector<Row>& rows) {
    Statistics total;
    for (const Row& row : rows) total.merge(row.durations);
    return total;
}

std::vector<Row> Profile::all_rows() const {
    std::vector<Row> all;
    for (const std::vector<Row>& some : rows) all.insert(all.end(), some.begin(), some.end());
    sort_rows(all);
    return all;
}

std::uint64_t Profile::record_count() const {
    std::uint64_t count = counter_events + inspection.event_count;
    for (const std::vector<Row>& some : rows) count += total_of(some).count();
    return count;
}

void Profile::add(const Profile& other) {
    for (std::size_t domain = 0; domain < domain_count; ++domain) {
        add_rows(rows[domain], other.rows[domain]);
    }
    counters.add(other.counters);
    counter_events += other.counter_events;
    graph_node_count += other.graph_node_count;
    stack_count += other.stack_count;
    inspection.event_count += other.inspection.event_count;
    for (std::size_t timing = 0; timing < work_by_timing.size(); ++timing) {
        work_by_timing[timing] += other.work_by_timing[timing];
    }
}

Profile profile_trace(const std::string& path, const Naming& naming) {
    trace::Reader reader(path);
    Profiler profiler(naming);
    reader.for_each_event(profiler);
    return profiler.finish(reader);
}

Profile profile_of(const Source& source, const Naming& naming) {
    Profiler profiler(naming);
    source.for_each_event(profiler);
    trace::Reader reader(source.path());
    reader.skip_events();
    return profiler.finish(reader);
}

Profile profile_of(const Timeline& timeline, const Naming& naming) {
    Profile sum = profile_of(timeline.sources.front(), naming);
    for (const Source& source : std::span(timeline.sources).subspan(1)) {
        sum.add(profile_of(source, naming));
    }
    return sum;
}

}  // namespace warpwave::analysis
