#include "export/slices/words.hpp"

#include "base/file.hpp"
#include "export/values.hpp"

namespace warpwave::exports::slices {

std::string category_of(analysis::Domain domain) {
    if (domain == analysis::Domain::kernel_dispatch) return "kernel_dispatch";
    if (domain == analysis::Domain::openmp) return "openmp";
    return std::string(analysis::file_stem(domain));
}

std::string_view name_of(records::Timing timing) {
    switch (timing) {
        case records::Timing::measured:
            return "";
        case records::Timing::batch:
            return "batch";
        case records::Timing::missing:
            return "missing";
        case records::Timing::failed:
            return "failed";
    }
    return "unknown";
}

std::string_view agent_type(const trace::Catalog& catalog, AgentId agent) {
    const auto found = catalog.agents.find(agent);
    return type_name(found != catalog.agents.end() ? found->second.type
                                                   : records::AgentType::unknown);
}

std::string program_name(const trace::Catalog& catalog) {
    if (catalog.process.command.empty()) return "unknown";
    const std::string& path = catalog.process.command.front();
    return std::string(file_name(path));
}

bool has_api(const trace::Catalog& catalog, records::Api api) {
    const auto first = catalog.operation_names.lower_bound({api, 0});
    return first != catalog.operation_names.end() && first->first.first == api;
}

}  // namespace warpwave::exports::slices
