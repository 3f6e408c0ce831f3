// The functions that both ROCTx libraries have.
#include "backends/markers/tables.hpp"

using warpwave::markers::tables;

void roctxMarkA(const char* message) { tables().core.roctxMarkA_fn(message); }

int roctxRangePushA(const char* message) { return tables().core.roctxRangePushA_fn(message); }

int roctxRangePop() { return tables().core.roctxRangePop_fn(); }

roctx_range_id_t roctxRangeStartA(const char* message) {
    return tables().core.roctxRangeStartA_fn(message);
}

void roctxRangeStop(roctx_range_id_t id) { tables().core.roctxRangeStop_fn(id); }
