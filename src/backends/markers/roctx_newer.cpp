// The functions that only librocprofiler-sdk-roctx has.
#include "backends/markers/tables.hpp"

using warpwave::markers::tables;

int roctxGetThreadId(roctx_thread_id_t* tid) { return tables().core.roctxGetThreadId_fn(tid); }

int roctxProfilerPause(roctx_thread_id_t tid) {
    return tables().control.roctxProfilerPause_fn(tid);
}

int roctxProfilerResume(roctx_thread_id_t tid) {
    return tables().control.roctxProfilerResume_fn(tid);
}

int roctxNameOsThread(const char* name) { return tables().name.roctxNameOsThread_fn(name); }

int roctxNameHsaAgent(const char* name, const hsa_agent_s* agent) {
    return tables().name.roctxNameHsaAgent_fn(name, agent);
}

int roctxNameHipDevice(const char* name, int device_id) {
    return tables().name.roctxNameHipDevice_fn(name, device_id);
}

int roctxNameHipStream(const char* name, const ihipStream_t* stream) {
    return tables().name.roctxNameHipStream_fn(name, stream);
}
