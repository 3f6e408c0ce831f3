#include "export/counter_csv.hpp"

#include <fmt/core.h>

#include "export/values.hpp"

namespace warpwave::exports {
namespace {

Formatted counter_value(double value) {
    return {value >= 1 ? fmt::format("{:.6f}", value) : fmt::format("{:.8e}", value)};
}

}  // namespace

void CounterRows::write(const trace::Reading& reading) {
    reading.for_each_total([&](CounterId counter, double total) {
        std::visit([&](const auto& subject) { write_row(subject, counter, total); },
                   reading.subject);
    });
}

void CounterRows::write_row(const records::CountedDispatch& counted, CounterId counter,
                            double total) {
    CsvFile& file = files_.file(
        "counter_collection",
        "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,"
        "Kernel_Name,Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,"
        "SGPR_Count,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp");
    const records::KernelDispatch& launch = counted.launch;
    const records::DeviceWork& work = launch.work;
    const records::Kernel& kernel = catalog_.kernel(launch.kernel);
    file.row(number(work.correlation), number(launch.dispatch), names_.agent(launch.agent),
             number(work.queue), catalog_.process.pid, number(work.thread), volume(launch.grid),
             number(launch.kernel), names_.kernel(launch.kernel, launch.label),
             volume(launch.workgroup), lds_block_bytes(kernel), launch.private_bytes,
             kernel.registers, kernel.accumulation_registers, kernel.scalar_registers,
             catalog_.counter(launch.agent, counter).name, counter_value(total), work.start_ns,
             work.end_ns);
}

void CounterRows::write_row(const records::CounterSample& sample, CounterId counter, double total) {
    CsvFile& file =
        files_.file("spm_counter_collection",
                    "Dispatch_Id,Agent_Id,Process_Id,Kernel_Id,Kernel_Name,Counter_Name,"
                    "Counter_Value,Start_Timestamp,End_Timestamp,Follows_Loss");
    file.row(number(sample.dispatch), names_.agent(sample.agent), catalog_.process.pid,
             number(sample.kernel), names_.kernel(sample.kernel),
             catalog_.counter(sample.agent, counter).name, counter_value(total), sample.start_ns,
             sample.end_ns, sample.follows_loss);
}

}  // namespace warpwave::exports
