#include "analysis/profile.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/kernel_names.hpp"
#include "trace/reader.hpp"

namespace warpwave::analysis {
namespace {

// Sums by id while the trace is read, and by name at its end.
class Profiler {
  public:
    void operator()(const records::ApiCall& call) {
        calls_[std::uint32_t{number(call.api)} << 16 | call.operation].durations.add(call.end_ns -
                                                                                     call.start_ns);
    }

    void operator()(const records::Marker& marker) {
        markers_[marker.text].durations.add(marker.call.end_ns - marker.call.start_ns);
    }

    void operator()(const records::KernelDispatch& dispatch) {
        const bool is_renamed = dispatch.label != TextId::none;
        add_work(is_renamed ? renamed_kernels_[dispatch.label] : kernels_[dispatch.kernel],
                 dispatch.work);
        profile_.agents_used.insert(dispatch.agent);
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
        row.durations.add(allocation.end_ns - allocation.start_ns);
        row.size_bytes += allocation.size_bytes;
        profile_.agents_used.insert(allocation.agent);
    }

    void operator()(const records::ScratchMemory& scratch) {
        Row& row = scratch_[scratch.operation];
        row.durations.add(scratch.end_ns - scratch.start_ns);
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
        for (const auto& [key, row] : calls_) {
            const auto api = static_cast<records::Api>(key >> 16);
            name(row, domain_of(api), catalog.operation_name(api, static_cast<std::uint16_t>(key)));
        }
        for (const auto& [id, row] : kernels_) {
            name(row, Domain::kernel_dispatch, demangled(catalog.kernel(id).name));
        }
        for (const auto& [id, row] : renamed_kernels_) {
            name(row, Domain::kernel_dispatch, catalog.text(id));
        }
        for (const auto& [id, row] : markers_) name(row, Domain::marker_api, catalog.text(id));
        for (const auto& [id, row] : copies_) name(row, Domain::memory_copy, name_of(id));
        for (const auto& [id, row] : allocations_)
            name(row, Domain::memory_allocation, name_of(id));
        for (const auto& [id, row] : scratch_) name(row, Domain::scratch_memory, name_of(id));

        for (auto& [key, row] : named_) profile_.rows[number(row.domain)].push_back(std::move(row));
        for (std::vector<Row>& rows : profile_.rows) sort_rows(rows);
        for (const auto& [id, counter] : catalog.counters) profile_.agents_used.insert(id.first);
        profile_.counters = counters_.finish(catalog);
        profile_.catalog = catalog;
        return std::move(profile_);
    }

  private:
    void add_work(Row& row, const records::DeviceWork& work) {
        if (work.timing == records::Timing::measured) {
            row.durations.add(work.end_ns - work.start_ns);
        } else {
            row.durations.add_untimed();
        }
        if (number(work.timing) < profile_.work_by_timing.size()) {
            ++profile_.work_by_timing[number(work.timing)];
        }
    }

    void name(const Row& part, Domain domain, std::string_view text) {
        Row& row = named_[{domain, std::string(text)}];
        row.name = text;
        row.domain = domain;
        row.durations.merge(part.durations);
        row.size_bytes += part.size_bytes;
    }

    std::unordered_map<std::uint32_t, Row> calls_;
    std::unordered_map<KernelId, Row> kernels_;
    std::unordered_map<TextId, Row> renamed_kernels_;
    std::unordered_map<TextId, Row> markers_;
    std::map<records::CopyOperation, Row> copies_;
    std::map<records::AllocationOperation, Row> allocations_;
    std::map<records::ScratchOperation, Row> scratch_;
    std::map<std::pair<Domain, std::string>, Row> named_;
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

Profile profile_trace(const std::string& path) {
    trace::Reader reader(path);
    Profiler profiler;
    reader.for_each_event(profiler);
    return profiler.finish(reader);
}

}  // namespace warpwave::analysis
