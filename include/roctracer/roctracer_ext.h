// Pausing, and external correlation ids.
#pragma once

#include "roctracer.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum activity_ext_op_t {
    ACTIVITY_EXT_OP_MARK = 0,  // never produced
    ACTIVITY_EXT_OP_EXTERN_ID = 1,
} activity_ext_op_t;

typedef void (*roctracer_start_cb_t)(void);
typedef void (*roctracer_stop_cb_t)(void);

// Either may be null. Each runs on the thread that has changed the state.
typedef struct roctracer_ext_properties_t {
    roctracer_start_cb_t start_cb;
    roctracer_stop_cb_t stop_cb;
} roctracer_ext_properties_t;

// Resume and pause all callbacks and activity, keeping what is enabled. It begins started.
ROCTRACER_API void roctracer_start(void);
ROCTRACER_API void roctracer_stop(void);

// Each thread has a stack of ids. While it is not empty, the record of each of the thread's calls
// directly follows an EXT_API record that has the call's correlation id and the innermost id.
ROCTRACER_API roctracer_status_t
roctracer_activity_push_external_correlation_id(activity_correlation_id_t id);
// `last_id` may be null.
ROCTRACER_API roctracer_status_t
roctracer_activity_pop_external_correlation_id(activity_correlation_id_t* last_id);

#ifdef __cplusplus
}
#endif
