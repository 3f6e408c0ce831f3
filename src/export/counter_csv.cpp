#include "export/counter_csv.hpp"

#include <fmt/core.h>

namespace warpwave::exports {
namespace {

Formatted counter_value(double value) {
    return {value >= 1 ? fmt::format("{:.6f}", value) : fmt::format("{:.8e}", value)};
}

std::uint64_t volume(const auto& extent) { return std::uint64_t{extent.x} * extent.y * extent.z; }

}  // namespace

void CounterFiles::write(const trace::Reading& reading) {
    reading.for_each_total([&](CounterId counter, double total) {
        std::visit([&](const auto& subject) { write_row(subject, counter, total); },
                   reading.subject);
    });
}

void CounterFiles::write_row(const records::CountedDispatch& counted, CounterId counter,
                             double total) {
    if (!dispatches_) {
        dispatches_.emplace(
            prefix_ + "_counter_collection.csv",
            "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,"
            "Kernel_Name,Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,"
            "SGPR_Count,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp");
    }
    const records::KernelDispatch& launch = counted.launch;
    const records::DeviceWork& work = launch.work;
    const records::Kernel& kernel = catalog_.kernel(launch.kernel);
    dispatches_->row(number(work.correlation), number(launch.dispatch), agent_label(launch.agent),
                     number(work.queue), catalog_.process.pid, number(work.thread),
                     volume(launch.grid), number(launch.kernel),
                     names_.of(launch.kernel, launch.label), volume(launch.workgroup),
                     lds_block_bytes(kernel), launch.private_bytes, kernel.registers,
                     kernel.accumulation_registers, kernel.scalar_registers,
                     catalog_.counter(launch.agent, counter).name, counter_value(total),
                     work.start_ns, work.end_ns);
}

void CounterFiles::write_row(const records::CounterSample& sample, CounterId counter,
                             double total) {
    if (!samples_) {
        samples_.emplace(prefix_ + "_spm_counter_collection.csv",
                         "Dispatch_Id,Agent_Id,Process_Id,Kernel_Id,Kernel_Name,Counter_Name,"
                         "Counter_Value,Start_Timestamp,End_Timestamp,Follows_Loss");
    }
    samples_->row(number(sample.dispatch), agent_label(sample.agent), catalog_.process.pid,
                  number(sample.kernel), names_.of(sample.kernel),
                  catalog_.counter(sample.agent, counter).name, counter_value(total),
                  sample.start_ns, sample.end_ns, sample.follows_loss);
}

void CounterFiles::close() {
    if (dispatches_) dispatches_->close();
    if (samples_) samples_->close();
}

}  // namespace warpwave::exports
