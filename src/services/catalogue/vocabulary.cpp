#include "services/catalogue/vocabulary.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/process.hpp"
#include "base/spelling.hpp"
#include "base/yaml.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::counters {
namespace {

// Named as the fields of the tool API's agents. Zero is how a runtime says that it does not know.
ByName<double> constants_of(const records::Agent& agent) {
    std::map<std::string, std::uint64_t> numbers;
    if (agent.kfd) numbers = agent.kfd->numbers;
    numbers.insert({{"cu_count", agent.compute_units},
                    {"lds_size_in_kb", agent.shared_memory_bytes / 1024},
                    {"local_mem_size", agent.global_memory_bytes},
                    {"max_engine_clk_fcompute", agent.clock_mhz},
                    {"max_waves_per_cu", agent.max_waves_per_unit},
                    {"wave_front_size", agent.wave_size},
                    {"workgroup_max_size", agent.max_workgroup_size}});
    constexpr std::uint64_t largest_exact = std::uint64_t{1} << 53;
    ByName<double> constants;
    for (const auto& [name, value] : numbers) {
        if (value != 0 && value <= largest_exact) constants[name] = static_cast<double>(value);
    }
    return constants;
}

}  // namespace

Vocabulary::Vocabulary(records::Agent agent, Source& source, const Loaded& loaded)
    : agent_(std::move(agent)), source_(source), constants_(constants_of(agent_)) {
    const std::string folder = environment_variable("ROCPROFILER_METRICS_PATH");
    add(loaded.additions, true);
    if (loaded.replacement) {
        add(*loaded.replacement, true);
    } else if (!folder.empty()) {
        add_metrics_file(folder);
    }
    add_sources_texts(loaded.replacement || !folder.empty());
}

void Vocabulary::add(const std::vector<Definition>& definitions, bool is_users) {
    const auto is_ours = [this](const std::string& name) {
        return equal_ignoring_case(name, architecture());
    };
    for (const Definition& each : definitions) {
        if (each.architectures.empty() || std::ranges::any_of(each.architectures, is_ours)) {
            definitions_[each.name].emplace_back(each).is_users = is_users;
        }
    }
}

void Vocabulary::add_metrics_file(const std::string& folder) {
    const std::string path = folder + "/counter_defs.yaml";
    try {
        const auto yaml = read_small_file(path, max_yaml_bytes + 1);
        if (!yaml) throw_errno("read", path);
        add(read_definitions({path, *yaml}), true);
    } catch (const Error& error) {
        unread_ = std::string("the definitions in ROCPROFILER_METRICS_PATH are not used: ") +
                  error.what();
        runtime::warn(unread_);
    }
}

void Vocabulary::add_sources_texts(bool has_replacement) {
    std::vector<DefinitionText> texts;
    try {
        texts = source_.definitions();
    } catch (const Refusal& refusal) {
        if (is_passing(refusal)) throw;
        if (!has_replacement) unread_ = refusal.what();
    }
    for (const DefinitionText& text : texts) {
        if (text.is_vendors && has_replacement) continue;
        try {
            add(read_definitions(text), false);
        } catch (const Refusal& refusal) {
            unread_ = std::string("some counter definitions are not used: ") + refusal.what();
            runtime::warn(unread_);
        }
    }
}

std::vector<const Definition*> Vocabulary::definitions_of(std::string_view name) const {
    std::vector<const Definition*> candidates;
    if (const auto found = definitions_.find(name); found != definitions_.end()) {
        for (const Definition& each : found->second) candidates.push_back(&each);
    }
    const LockedState state;
    const ByName<Definition>& created = state->created[architecture()];
    if (const auto found = created.find(name); found != created.end()) return {&found->second};
    return candidates;
}

std::vector<std::string_view> Vocabulary::defined_names() const {
    std::vector<std::string_view> names;
    for (const auto& [name, candidates] : definitions_) names.emplace_back(name);
    const LockedState state;
    for (const auto& [name, definition] : state->created[architecture()]) {
        if (!definitions_.contains(name)) names.emplace_back(name);
    }
    return names;
}

const ByName<NativeCounter>& Vocabulary::natives(Use use) const {
    if (const LockedState state; const auto& known = state->agents[agent()].natives[number(use)]) {
        return *known;
    }
    ByName<NativeCounter> listed;
    for (const NativeCounter& each : source_.native_counters(use)) listed.emplace(each.name, each);
    const LockedState state;
    auto& known = state->agents[agent()].natives[number(use)];
    if (!known) known = std::move(listed);
    return *known;
}

// A use that cannot be listed does not hide the counters of another.
std::optional<NativeCounter> Vocabulary::find_native(const std::string& name) const {
    std::exception_ptr no_list;
    for (const Use use : all_uses) {
        try {
            const auto& listed = natives(use);
            if (const auto found = listed.find(name); found != listed.end()) return found->second;
        } catch (const Refusal&) {
            if (use == Use::dispatch) no_list = std::current_exception();
        }
    }
    auto unlisted = source_.find_unlisted(name);
    if (!unlisted && no_list) std::rethrow_exception(no_list);
    return unlisted;
}

std::string Vocabulary::suggest(std::string_view typed) const {
    std::vector<std::string_view> names = defined_names();
    for (const auto& [name, value] : constants_) names.emplace_back(name);
    {
        const LockedState state;
        for (const auto& listed : state->agents[agent()].natives) {
            if (!listed) continue;
            for (const auto& [name, native] : *listed) names.emplace_back(name);
        }
    }
    const std::string_view nearest = nearest_name(typed, names);
    return nearest.empty() ? "" : "; did you mean " + in_quotes(nearest) + "?";
}

}  // namespace warpwave::counters
