#pragma once

#include <string>
#include <string_view>

#include "analysis/names.hpp"
#include "trace/catalog.hpp"

// What Perfetto and OTF2 files say in the same way.
namespace warpwave::exports::slices {

std::string category_of(analysis::Domain domain);

// Empty for work that was measured.
std::string_view name_of(records::Timing timing);

// CPU, GPU or UNK.
std::string_view agent_type(const trace::Catalog& catalog, AgentId agent);

// The file name of the process's executable.
std::string program_name(const trace::Catalog& catalog);

// Whether the process loaded the runtime, traced or not.
bool has_api(const trace::Catalog& catalog, records::Api api);

}  // namespace warpwave::exports::slices
