#pragma once

#include <warpwave/warpwave.h>

#include <string>

struct Function {
    // The names of its events.
    std::string enter() const { return name + std::string(" enter"); }
    std::string exit() const { return name + std::string(" exit"); }
    std::string record() const { return name + std::string(" record"); }

    const char* name;
    rocprofiler_tracing_operation_t id;
};

// How the runtime under test appears to a tool. Each runtime's workload.cpp has the values.
struct Api {
    rocprofiler_callback_tracing_kind_t callbacks;
    rocprofiler_buffer_tracing_kind_t records;
    rocprofiler_external_correlation_id_request_kind_t requests;
    Function start;  // the operation of RUNTIME_INITIALIZATION

    // What ping() and a Workload call. Its constructor calls each of the first three once, in this
    // order, and none of the last three.
    Function ping, build, get_kernel, allocate, write, launch, finish;

    const char* symbol_suffix;  // after the name of a kernel
    const char* text_in_image;  // of a Workload's program
    uint64_t own_object_count;  // the code objects that the runtime loads before any of a program's
};

extern constinit const Api api;
