#include "export/inspection_csv.hpp"

#include "analysis/sample_names.hpp"
#include "export/labels.hpp"

namespace warpwave::exports {
namespace {

constexpr std::string_view stochastic_columns =
    "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id,"
    "Wave_Issued_Instruction,Instruction_Type,Stall_Reason,Wave_Count";
constexpr std::string_view host_trap_columns =
    stochastic_columns.substr(0, stochastic_columns.find(",Wave_Issued_Instruction"));

std::string comment_of(const trace::InstructionTable::Facts& facts) {
    return facts.line == 0 ? "" : std::string(facts.file) + ":" + std::to_string(facts.line);
}

}  // namespace

void InspectionRows::write(const records::PcSample& sample) {
    if (sample.is_invalid != 0 || sample.count == 0) return;
    const auto plan = catalog_.samplings.find(sample.agent);
    const bool is_stochastic = plan != catalog_.samplings.end() &&
                               plan->second.method == records::SamplingMethod::stochastic;
    CsvFile& file = is_stochastic ? files_.file("pc_sampling_stochastic", stochastic_columns)
                                  : files_.file("pc_sampling_host_trap", host_trap_columns);
    const auto facts = catalog_.instructions.at(sample.object, sample.offset);
    file.cells(sample.time_ns, sample.exec_mask, number(sample.dispatch), facts.text,
               comment_of(facts), number(sample.correlation));
    if (is_stochastic) {
        file.cells(
            sample.is_issued != 0 ? 1 : 0,
            sampling_enumerator("TYPE_", analysis::instruction_type_name(sample.instruction_type)),
            sampling_enumerator("NOT_ISSUED_REASON_",
                                analysis::stall_reason_name(analysis::stall_reason_of(sample))),
            sample.wave_count);
    }
    file.end_row(sample.count);
}

void InspectionRows::write(const records::InstructionCount& count) {
    CsvFile& file =
        files_.file("instruction_counts",
                    "Dispatch_Id,Kernel_Name,Code_Object_Id,Code_Object_Offset,Function,"
                    "Instruction,Instruction_Comment,Executions,Thread_Executions");
    const auto facts = catalog_.instructions.at(count.object, count.offset);
    file.row(number(count.dispatch), names_.kernel(count.kernel), number(count.object),
             count.offset, facts.function, facts.text, comment_of(facts), count.executions,
             count.thread_executions);
}

}  // namespace warpwave::exports
