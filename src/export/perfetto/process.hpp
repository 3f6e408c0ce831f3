#pragma once

#include "analysis/naming.hpp"
#include "analysis/source.hpp"
#include "export/perfetto/packets.hpp"
#include "export/request.hpp"

namespace warpwave::exports::perfetto {

// The process that is being written.
struct Process {
    Packets& packets;
    const Settings& settings;
    const analysis::Source& source;
    const trace::Catalog& catalog;
    analysis::Names names;
    ProcessTrack track;
};

}  // namespace warpwave::exports::perfetto
