#include "trace/catalog.hpp"

#include <algorithm>

#include "base/overloaded.hpp"
#include "records/fields.hpp"

namespace warpwave::trace {

void Catalog::add(records::Definition definition) {
    using namespace records;
    std::visit(Overloaded{
                   [&](Process& added) { process = std::move(added); },
                   [&](Origin& added) { origin = std::move(added); },
                   [&](ClockPair& added) { clock_pairs.push_back(added); },
                   [&](LoadedObject& added) { loaded_objects[added.id] = added; },
                   [&](KernelSymbol& added) { symbols[added.kernel] = added; },
                   [&](Agent& added) { agents[added.id] = added; },
                   [&](Kernel& added) { kernels[added.id] = added; },
                   [&](Operation& added) {
                       operation_names[{added.api, added.id}] = std::move(added.name);
                   },
                   [&](Notice& added) { notices.push_back(std::move(added)); },
                   [&](Loss& added) { losses.push_back(added); },
                   [&](Switching& added) { switchings.push_back(added); },
                   [&](Pause& added) { pauses.push_back(added); },
                   [&](Frame& added) { frames[added.id] = added; },
                   [&](Stack& added) { stacks[added.id] = added; },
                   [&](Accounts& added) { accounts = std::move(added); },
                   [&](InProgress& added) { in_progress = std::move(added); },
                   [&](Ending& added) { ending = added; },
                   [&](Text& added) { texts[added.id] = std::move(added.text); },
                   [&](ThreadName& added) { thread_names[added.thread] = std::move(added.name); },
                   [&](Counter& added) {
                       counters[{added.agent, added.id}] = added;
                   },
                   [&](Sampling& added) { samplings[added.agent] = added; },
                   [&](Code& added) { codes[added.id] = added; },
                   [&](Instruction& added) { instructions.add(added); },
                   [&](Attachment& added) {
                       if (added.kind != Attachment::Kind::disassembly) return;
                       resolutions[CodeObjectId{added.owner}] =
                           decode_fields<Resolution>(added.bytes);
                   },
               },
               definition);
}

const records::Kernel& Catalog::kernel(KernelId id) const {
    static const records::Kernel unknown{.name = "(unknown kernel)"};
    const auto found = kernels.find(id);
    return found != kernels.end() ? found->second : unknown;
}

const std::string& Catalog::operation_name(records::Api api, std::uint16_t id) const {
    static const std::string unknown = "(unknown function)";
    const auto found = operation_names.find({api, id});
    return found != operation_names.end() ? found->second : unknown;
}

const std::string& Catalog::text(TextId id) const {
    static const std::string unknown = "(unknown text)";
    const auto found = texts.find(id);
    return found != texts.end() ? found->second : unknown;
}

const records::Counter& Catalog::counter(AgentId agent, CounterId id) const {
    static const records::Counter unknown{.name = "(unknown counter)"};
    const auto found = counters.find({agent, id});
    return found != counters.end() ? found->second : unknown;
}

std::string_view Catalog::thread_name(ThreadId id) const {
    const auto found = thread_names.find(id);
    return found != thread_names.end() ? found->second : std::string_view();
}

bool Catalog::has_device() const {
    return std::any_of(agents.begin(), agents.end(), [](const auto& entry) {
        return entry.second.type == records::AgentType::gpu;
    });
}

}  // namespace warpwave::trace
