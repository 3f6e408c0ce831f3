// Stands for an NVTX injection that the user already had. It prints what it is given.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstring>

namespace {

nvtxRangeId_t start(const char* /*message*/) { return 500; }

void end(nvtxRangeId_t id) { std::printf("other tool: end %lu\n", id); }

char* register_string(nvtxDomainHandle_t /*domain*/, const char* /*text*/) { return strdup("own"); }

void mark(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* attributes) {
    std::printf("other tool: mark %s\n", attributes->message.ascii);
}

}  // namespace

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const auto set = [&](NvtxCallbackModule module, int index, auto* function) {
        NvtxFunctionTable slots = nullptr;
        static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS))
            ->GetModuleFunctionTable(module, &slots, nullptr);
        *slots[index] = reinterpret_cast<NvtxFunctionPointer>(function);
    };
    set(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartA, start);
    set(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeEnd, end);
    set(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA, register_string);
    set(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainMarkEx, mark);
    return 1;
}
