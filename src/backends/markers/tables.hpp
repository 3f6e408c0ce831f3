#pragma once

#include <rocprofiler-sdk-roctx/api_trace.h>

// Every marker passes through ROCTx's dispatch tables, whichever interface the program used.
namespace warpwave::markers {

struct Tables {
    roctxCoreApiTable_t core;
    roctxControlApiTable_t control;
    roctxNameApiTable_t name;
};

// The first call starts the recorder and the tools, which may replace entries.
const Tables& tables();

}  // namespace warpwave::markers
