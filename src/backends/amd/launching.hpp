#pragma once

#include "backends/amd/replayer.hpp"
#include "services/counting/launch.hpp"

namespace warpwave::amd {

// A kernel's meeting with the counting services, which lasts until its packets are written.
struct Launching {
    Launching(runtime::Submission& submission, const Packet& packet, Track& track,
              Dispatch::Origin origin)
        : replayer(packet, track, origin.obstacle_to_replay),
          launch(submission, holding_in(track), replayer,
                 origin.clients ? std::move(*origin.clients)
                                : counters::Client::admit(track.destination.agent)) {}

    // A kernel that is not held counts as running, so others may wait for it. That is safe only
    // if nothing before it in its queue can be waiting for them.
    static counters::Launch::Holding holding_in(Track& track) {
        const bool may_wait = track.waits.any_is_pending() || track.held_runs.has_closed_gate();
        return may_wait ? counters::Launch::Holding::always : counters::Launch::Holding::if_needed;
    }

    bool is_held() const {
        return launch.job() != nullptr && (launch.job()->is_held() || launch.is_replayed());
    }

    Replayer replayer;
    counters::Launch launch;
};

}  // namespace warpwave::amd
