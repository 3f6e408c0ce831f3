#include <rocprofiler-sdk/pc_sampling.h>

#define NAME(name)                                   \
    case ROCPROFILER_PC_SAMPLING_INSTRUCTION_##name: \
        return "ROCPROFILER_PC_SAMPLING_INSTRUCTION_" #name

const char* rocprofiler_get_pc_sampling_instruction_type_name(
    rocprofiler_pc_sampling_instruction_type_t instruction_type) {
    switch (instruction_type) {
        NAME(TYPE_NONE);
        NAME(TYPE_VALU);
        NAME(TYPE_MATRIX);
        NAME(TYPE_SCALAR);
        NAME(TYPE_TEX);
        NAME(TYPE_LDS);
        NAME(TYPE_LDS_DIRECT);
        NAME(TYPE_FLAT);
        NAME(TYPE_EXPORT);
        NAME(TYPE_MESSAGE);
        NAME(TYPE_BARRIER);
        NAME(TYPE_BRANCH_NOT_TAKEN);
        NAME(TYPE_BRANCH_TAKEN);
        NAME(TYPE_JUMP);
        NAME(TYPE_OTHER);
        NAME(TYPE_NO_INST);
        NAME(TYPE_DUAL_VALU);
        case ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_LAST:
            break;
    }
    return nullptr;
}

const char* rocprofiler_get_pc_sampling_instruction_not_issued_reason_name(
    rocprofiler_pc_sampling_instruction_not_issued_reason_t not_issued_reason) {
    switch (not_issued_reason) {
        NAME(NOT_ISSUED_REASON_NONE);
        NAME(NOT_ISSUED_REASON_NO_INSTRUCTION_AVAILABLE);
        NAME(NOT_ISSUED_REASON_ALU_DEPENDENCY);
        NAME(NOT_ISSUED_REASON_WAITCNT);
        NAME(NOT_ISSUED_REASON_INTERNAL_INSTRUCTION);
        NAME(NOT_ISSUED_REASON_BARRIER_WAIT);
        NAME(NOT_ISSUED_REASON_ARBITER_NOT_WIN);
        NAME(NOT_ISSUED_REASON_ARBITER_WIN_EX_STALL);
        NAME(NOT_ISSUED_REASON_OTHER_WAIT);
        NAME(NOT_ISSUED_REASON_SLEEP_WAIT);
        case ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_LAST:
            break;
    }
    return nullptr;
}
