// The two events with which LTTng-UST traces a call. It includes this file several times.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER storm
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_events.hpp"

#if !defined(STORM_LTTNG_EVENTS) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define STORM_LTTNG_EVENTS
#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(storm, enter, LTTNG_UST_TP_ARGS(long, function, long, id),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(long, function, function)
                                                   lttng_ust_field_integer(long, id, id)))
LTTNG_UST_TRACEPOINT_EVENT(storm, leave, LTTNG_UST_TP_ARGS(long, result, long, id),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(long, result, result)
                                                   lttng_ust_field_integer(long, id, id)))
#endif

#include <lttng/tracepoint-event.h>
