#pragma once

// The domains of device work: HIP_OPS and HSA_OPS.
namespace warpwave::roctracer {

void observe_work();
void follow_work_settings();

// Adds the records of the work that has finished to their pools.
void collect_work();

// First waits, within the stall limit, for the work in flight.
void collect_work_at_exit();

}  // namespace warpwave::roctracer
