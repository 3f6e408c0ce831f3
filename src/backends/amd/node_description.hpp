#pragma once

#include "backends/amd/topology_files.hpp"
#include "records/definitions.hpp"

// Turns the driver's files into the facts of agents.
namespace warpwave::amd {

// All but what depends on other nodes: its links and its visibility.
records::Agent describe_gpu(const NodeFiles& node);

// Adds one CPU node's share to the facts of the host, likewise without links.
void add_cpu(const NodeFiles& node, records::KfdNode& host);

records::Link describe_link(const Properties& link, AgentId to);

}  // namespace warpwave::amd
