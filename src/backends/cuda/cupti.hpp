#pragma once

#include <cupti.h>

namespace warpwave::cuda {

#define WARPWAVE_CUPTI_FUNCTIONS(X)           \
    X(cuptiActivityDisable)                   \
    X(cuptiActivityEnable)                    \
    X(cuptiActivityFlushAll)                  \
    X(cuptiActivityGetNextRecord)             \
    X(cuptiActivityGetNumDroppedRecords)      \
    X(cuptiActivityRegisterCallbacks)         \
    X(cuptiActivityRegisterTimestampCallback) \
    X(cuptiActivitySetAttribute)              \
    X(cuptiEnableCallback)                    \
    X(cuptiEnableDomain)                      \
    X(cuptiGetCallbackName)                   \
    X(cuptiGetDeviceId)                       \
    X(cuptiGetResultString)                   \
    X(cuptiGetStreamIdEx)                     \
    X(cuptiSubscribe)

// CUPTI's functions. It is loaded at run time, because a process can have only one working copy
// and the program may bring its own.
struct Cupti {
#define MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
    WARPWAVE_CUPTI_FUNCTIONS(MEMBER)
#undef MEMBER
};

inline Cupti cupti;

// Names the library to use if the program has not loaded one.
constexpr const char* cupti_variable = "WARPWAVE_CUPTI";

// Fills `cupti` once and gives the library, or throws an Error that says what is wrong and what to
// do.
void* load_cupti();

// Makes CUPTI give all times on our clock. Call it before anything that has times.
void use_boot_time();

// Throws an Error that names the action and the library, unless `result` is success.
void check(CUptiResult result, const char* action);

}  // namespace warpwave::cuda
