#include "export/inspection_csv.hpp"

#include "analysis/profile.hpp"
#include "analysis/sample_names.hpp"

namespace warpwave::exports {
namespace {

std::string comment_of(const trace::InstructionTable::Facts& facts) {
    return facts.line == 0 ? "" : std::string(facts.file) + ":" + std::to_string(facts.line);
}

std::string enumerator(std::string_view family, std::string_view name) {
    return std::string("ROCPROFILER_PC_SAMPLING_INSTRUCTION_").append(family).append(name);
}

}  // namespace

const trace::Catalog& InspectionFiles::whole_catalog() {
    if (!catalog_) {
        catalog_ = analysis::profile_trace(trace_path_).catalog;
        kernel_names_.emplace(*catalog_);
    }
    return *catalog_;
}

void InspectionFiles::write(const records::PcSample& sample) {
    if (sample.is_invalid != 0 || sample.count == 0) return;
    const trace::Catalog& catalog = whole_catalog();
    const auto plan = catalog.samplings.find(sample.agent);
    const bool is_stochastic = plan != catalog.samplings.end() &&
                               plan->second.method == records::SamplingMethod::stochastic;
    std::optional<CsvFile>& file = is_stochastic ? stochastic_ : host_traps_;
    if (!file) {
        std::string columns =
            "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id";
        if (is_stochastic)
            columns += ",Wave_Issued_Instruction,Instruction_Type,Stall_Reason,Wave_Count";
        file.emplace(
            prefix_ + "_pc_sampling_" + (is_stochastic ? "stochastic" : "host_trap") + ".csv",
            columns);
    }
    const auto facts = catalog.instructions.at(sample.object, sample.offset);
    file->cells(sample.time_ns, sample.exec_mask, number(sample.dispatch), facts.text,
                comment_of(facts), number(sample.correlation));
    if (is_stochastic) {
        file->cells(sample.is_issued != 0 ? 1 : 0,
                    enumerator("TYPE_", analysis::instruction_type_name(sample.instruction_type)),
                    enumerator("NOT_ISSUED_REASON_",
                               analysis::stall_reason_name(analysis::stall_reason_of(sample))),
                    sample.wave_count);
    }
    file->end_row(sample.count);
}

void InspectionFiles::write(const records::InstructionCount& count) {
    const auto facts = whole_catalog().instructions.at(count.object, count.offset);
    if (!counts_) {
        counts_.emplace(prefix_ + "_instruction_counts.csv",
                        "Dispatch_Id,Kernel_Name,Code_Object_Id,Code_Object_Offset,Function,"
                        "Instruction,Instruction_Comment,Executions,Thread_Executions");
    }
    counts_->row(number(count.dispatch), kernel_names_->of(count.kernel), number(count.object),
                 count.offset, facts.function, facts.text, comment_of(facts), count.executions,
                 count.thread_executions);
}

void InspectionFiles::close() {
    for (std::optional<CsvFile>* file : {&host_traps_, &stochastic_, &counts_}) {
        if (*file) (*file)->close();
    }
}

}  // namespace warpwave::exports
