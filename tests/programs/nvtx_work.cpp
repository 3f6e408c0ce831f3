// Every form of NVTX's marks and ranges. It needs no GPU.
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

namespace {

template <typename Text>
const nvtxEventAttributes_t* with(nvtxMessageType_t type, Text nvtxMessageValue_t::*form,
                                  Text text) {
    static nvtxEventAttributes_t attributes{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.messageType = type;
    attributes.message.*form = text;
    return &attributes;
}

auto narrow(const char* text) {
    return with(NVTX_MESSAGE_TYPE_ASCII, &nvtxMessageValue_t::ascii, text);
}
auto wide(const wchar_t* text) {
    return with(NVTX_MESSAGE_TYPE_UNICODE, &nvtxMessageValue_t::unicode, text);
}
auto registered(nvtxStringHandle_t text) {
    return with(NVTX_MESSAGE_TYPE_REGISTERED, &nvtxMessageValue_t::registered, text);
}

}  // namespace

int main() {
    nvtxMarkA("mark A");
    nvtxMarkW(L"mark é€😀");
    nvtxMarkEx(narrow("mark Ex"));
    nvtxMarkEx(nullptr);
    nvtxRangeEnd(nvtxRangeStartA("start A"));
    nvtxRangeEnd(nvtxRangeStartW(L"start W"));
    nvtxRangeEnd(nvtxRangeStartEx(wide(L"start Ex")));
    nvtxRangePushA("push A");
    nvtxRangePushW(L"push W");
    std::printf("depth %d\n", nvtxRangePushEx(narrow("push Ex")));
    for (int round = 0; round < 4; ++round) nvtxRangePop();

    auto* const one = nvtxDomainCreateA("one");
    auto* const two = nvtxDomainCreateW(L"two");
    nvtxDomainMarkEx(one, registered(nvtxDomainRegisterStringA(one, "registered A")));
    const auto* message = registered(nvtxDomainRegisterStringW(two, L"registered W"));
    nvtxDomainRangeEnd(two, nvtxDomainRangeStartEx(two, message));
    nvtxDomainRangePushEx(one, narrow("in one"));
    std::printf("domain_depth %d\n", nvtxDomainRangePushEx(two, narrow("in two")));
    nvtxDomainRangePop(one);
    nvtxDomainRangePop(two);
    nvtxDomainDestroy(one);
}
