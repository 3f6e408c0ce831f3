#include "export/csv.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "export/counter_csv.hpp"
#include "export/csv_file.hpp"
#include "export/inspection_csv.hpp"
#include "trace/reader.hpp"

namespace warpwave::exports {
namespace {

using analysis::Domain;
using analysis::name_of;

class TraceFiles {
  public:
    TraceFiles(const trace::Catalog& catalog, const std::string& trace_path, std::string prefix)
        : catalog_(catalog), prefix_(std::move(prefix)), inspection_files_(trace_path, prefix_) {}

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
            .row(name_of(Domain::kernel_dispatch), agent_label(dispatch.agent), number(work.queue),
                 number(work.stream), number(work.thread), number(dispatch.dispatch),
                 number(dispatch.kernel), kernel_names_.of(dispatch.kernel, dispatch.label),
                 number(work.correlation), work.start_ns, work.end_ns, lds_block_bytes(kernel),
                 dispatch.private_bytes, kernel.registers, kernel.accumulation_registers,
                 kernel.scalar_registers, dispatch.workgroup.x, dispatch.workgroup.y,
                 dispatch.workgroup.z, dispatch.grid.x, dispatch.grid.y, dispatch.grid.z);
    }

    void operator()(const records::MemoryCopy& copy) {
        file(Domain::memory_copy,
             "Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,"
             "Start_Timestamp,End_Timestamp")
            .row(name_of(Domain::memory_copy), name_of(copy.operation), number(copy.work.stream),
                 agent_label(copy.source), agent_label(copy.destination),
                 number(copy.work.correlation), copy.work.start_ns, copy.work.end_ns);
    }

    void operator()(const records::MemoryAllocation& allocation) {
        file(Domain::memory_allocation,
             "Kind,Operation,Agent_Id,Allocation_Size,Address,Correlation_Id,Start_Timestamp,"
             "End_Timestamp")
            .row(name_of(Domain::memory_allocation), name_of(allocation.operation),
                 agent_label(allocation.agent), allocation.size_bytes,
                 fmt::format("{:#018x}", allocation.address), number(allocation.correlation),
                 allocation.start_ns, allocation.end_ns);
    }

    void operator()(const records::ScratchMemory& scratch) {
        file(Domain::scratch_memory,
             "Kind,Operation,Agent_Id,Queue_Id,Thread_Id,Alloc_Flags,Start_Timestamp,End_Timestamp,"
             "Allocation_Size")
            .row(name_of(Domain::scratch_memory), name_of(scratch.operation),
                 agent_label(scratch.agent), number(scratch.queue), number(scratch.thread),
                 scratch.flags, scratch.start_ns, scratch.end_ns, scratch.size_bytes);
    }

    void operator()(const trace::PartOfReading auto& event) {
        if (const auto reading = readings_.add(event)) counter_files_.write(*reading);
    }

    void operator()(const records::PcSample& sample) { inspection_files_.write(sample); }
    void operator()(const records::InstructionCount& count) { inspection_files_.write(count); }
    void operator()(const records::ProbedDispatch& /*in the kernel file too*/) {}

    void close() {
        inspection_files_.close();
        counter_files_.close();
        for (std::optional<CsvFile>& file : files_) {
            if (file) file->close();
        }
    }

  private:
    void write_call(const records::ApiCall& call, std::string_view function) {
        file(analysis::domain_of(call.api),
             "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp")
            .row(name_of(call.api), function, catalog_.process.pid, number(call.thread),
                 number(call.correlation), call.start_ns, call.end_ns);
    }

    CsvFile& file(Domain domain, std::string_view columns) {
        std::optional<CsvFile>& file = files_[number(domain)];
        if (!file) {
            file.emplace(fmt::format("{}_{}_trace.csv", prefix_, analysis::file_stem(domain)),
                         columns);
        }
        return *file;
    }

    const trace::Catalog& catalog_;
    std::string prefix_;
    std::array<std::optional<CsvFile>, analysis::domain_count> files_;
    KernelNames kernel_names_{catalog_};
    trace::ReadingJoiner readings_;
    CounterFiles counter_files_{catalog_, kernel_names_, prefix_};
    InspectionFiles inspection_files_;
};

}  // namespace

void write_trace_csv(const std::string& trace_path, const std::string& prefix) {
    trace::Reader reader(trace_path);
    TraceFiles files(reader.catalog(), trace_path, prefix);
    reader.for_each_event(files);
    files.close();
    write_agent_csv(reader.catalog(), prefix);
}

}  // namespace warpwave::exports
