#include "export/csv.hpp"
#include "export/job_summary.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "export/counter_csv.hpp"
#include "export/inspection_csv.hpp"
#include "export/values.hpp"

namespace warpwave::exports {
namespace {

using analysis::Domain;
using analysis::name_of;

// Writes the events of one process.
class TraceRows {
  public:
    TraceRows(const trace::Catalog& catalog, const analysis::Naming& naming, CsvSet& files)
        : catalog_(catalog), names_(catalog, naming), files_(files) {}

    void operator()(const records::ApiCall& call) {
        write_call(call, catalog_.operation_name(call.api, call.operation));
    }

    void operator()(const records::Marker& marker) {
        write_call(marker.call, catalog_.text(marker.text));
    }

    void operator()(const records::KernelDispatch& dispatch) {
        const records::DeviceWork& work = dispatch.work;
        const records::Kernel& kernel = catalog_.kernel(dispatch.kernel);
        file(Domain::kernel_dispatch,
             "Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,"
             "Correlation_Id,Start_Timestamp,End_Timestamp,LDS_Block_Size,Scratch_Size,VGPR_Count,"
             "Accum_VGPR_Count,SGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,"
             "Grid_Size_X,Grid_Size_Y,Grid_Size_Z")
            .row(analysis::name_of(Domain::kernel_dispatch), names_.agent(dispatch.agent),
                 number(work.queue), number(work.stream), number(work.thread),
                 number(dispatch.dispatch), number(dispatch.kernel),
                 names_.kernel(dispatch.kernel, dispatch.label), number(work.correlation),
                 work.start_ns, work.end_ns, lds_block_bytes(kernel), dispatch.private_bytes,
                 kernel.registers, kernel.accumulation_registers, kernel.scalar_registers,
                 dispatch.workgroup.x, dispatch.workgroup.y, dispatch.workgroup.z, dispatch.grid.x,
                 dispatch.grid.y, dispatch.grid.z);
    }

    void operator()(const records::MemoryCopy& copy) {
        file(Domain::memory_copy,
             "Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,"
             "Start_Timestamp,End_Timestamp")
            .row(analysis::name_of(Domain::memory_copy), name_of(copy.operation),
                 number(copy.work.stream), names_.agent(copy.source),
                 names_.agent(copy.destination), number(copy.work.correlation), copy.work.start_ns,
                 copy.work.end_ns);
    }

    void operator()(const records::MemoryAllocation& allocation) {
        file(Domain::memory_allocation,
             "Kind,Operation,Agent_Id,Allocation_Size,Address,Correlation_Id,Start_Timestamp,"
             "End_Timestamp")
            .row(analysis::name_of(Domain::memory_allocation), name_of(allocation.operation),
                 names_.agent(allocation.agent), allocation.size_bytes,
                 fmt::format("{:#018x}", allocation.address), number(allocation.correlation),
                 allocation.start_ns, allocation.end_ns);
    }

    void operator()(const records::ScratchMemory& scratch) {
        file(Domain::scratch_memory,
             "Kind,Operation,Agent_Id,Queue_Id,Thread_Id,Alloc_Flags,Start_Timestamp,End_Timestamp,"
             "Allocation_Size")
            .row(analysis::name_of(Domain::scratch_memory), name_of(scratch.operation),
                 names_.agent(scratch.agent), number(scratch.queue), number(scratch.thread),
                 scratch.flags, scratch.start_ns, scratch.end_ns, scratch.size_bytes);
    }

    void operator()(const trace::PartOfReading auto& event) {
        if (const auto reading = readings_.add(event)) counter_rows_.write(*reading);
    }

    void operator()(const records::PcSample& sample) { inspection_rows_.write(sample); }
    void operator()(const records::InstructionCount& count) { inspection_rows_.write(count); }

  private:
    void write_call(const records::ApiCall& call, std::string_view function) {
        file(analysis::domain_of(call.api),
             "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp")
            .row(name_of(call.api), function, catalog_.process.pid, number(call.thread),
                 number(call.correlation), call.start_ns, call.end_ns);
    }

    CsvFile& file(Domain domain, std::string_view columns) {
        CsvFile*& file = by_domain_[number(domain)];
        if (file == nullptr) {
            file = &files_.file(fmt::format("{}_trace", analysis::file_stem(domain)), columns);
        }
        return *file;
    }

    const trace::Catalog& catalog_;
    analysis::Names names_;
    CsvSet& files_;
    std::array<CsvFile*, analysis::domain_count> by_domain_{};
    trace::ReadingJoiner readings_;
    CounterRows counter_rows_{catalog_, names_, files_};
    InspectionRows inspection_rows_{catalog_, names_, files_};
};

void write_agents(const trace::Catalog& catalog, CsvSet& files) {
    std::string columns = "Node_Id,Logical_Node_Id,Agent_Type,";
    for (const AgentNumber& each : agent_numbers({})) columns += each.column + ",";
    CsvFile& file = files.file("agent_info", columns + "Name,Vendor_Name,Product_Name,Model_Name");
    for (const auto& [id, agent] : catalog.agents) {
        file.cells(number(id) - 1, number(id) - 1, type_name(agent.type));
        for (const AgentNumber& each : agent_numbers(agent)) file.cells(each.value);
        file.row(agent.name, agent.vendor, agent.product, agent.kfd ? agent.kfd->model : "");
    }
}

}  // namespace

Paths write_trace_csv(const Request& request) {
    CsvSet files(request);
    for (const analysis::Source& source : request.timeline.sources) {
        files.turn_to(source);
        write_agents(source.catalog(), files);
        source.for_each_event(TraceRows(source.catalog(), request.settings.naming, files));
    }
    return files.close();
}

Paths write_trace_csv(const std::string& trace_path, const std::string& prefix) {
    return write_trace_csv({analysis::open_timeline({trace_path}), {}, prefix});
}

std::vector<std::string> csv_names() {
    std::vector<std::string> names{"agent_info.csv",
                                   "counter_collection.csv",
                                   "domain_stats.csv",
                                   "incomplete.csv",
                                   "instruction_counts.csv",
                                   "pc_sampling_host_trap.csv",
                                   "pc_sampling_stochastic.csv",
                                   "spm_counter_collection.csv"};
    for (std::size_t index = 0; index < analysis::domain_count; ++index) {
        const std::string stem(analysis::file_stem(static_cast<Domain>(index)));
        names.push_back(stem + "_trace.csv");
        names.push_back(stem + "_stats.csv");
    }
    return names;
}

Paths write_csv(const Request& request) {
    Paths paths = write_trace_csv(request);
    if (request.settings.has_statistics) {
        const analysis::Profile profile = profile_of(request.timeline, request.settings.naming);
        std::ranges::move(write_statistics_csv(profile, request.prefix), std::back_inserter(paths));
    }
    // The usual files have no room for a mark.
    if (const std::vector<std::string> reasons = gaps(request.timeline); !reasons.empty()) {
        CsvFile file(request.prefix + "_incomplete.csv", "Reason");
        for (const std::string& reason : reasons) file.row(reason);
        file.close();
        paths.push_back(file.path());
    }
    // What is left of an earlier export would be taken for a part of this one.
    for (const std::string& name : csv_names()) {
        const std::string path = request.prefix + "_" + name;
        if (std::ranges::count(paths, path) == 0) unlink(path.c_str());
    }
    return paths;
}

}  // namespace warpwave::exports
