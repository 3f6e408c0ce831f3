#include "analysis/inspection.hpp"

#include <algorithm>

#include "analysis/sample_names.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/spelling.hpp"
#include "symbols/resolve.hpp"
#include "symbols/source_files.hpp"

namespace warpwave::analysis {
namespace {

using Key = InspectionProfiler::Key;
using Format = records::Code::Format;
using Place = std::pair<CodeObjectId, std::uint64_t>;

// Takes from the trace the sources that are asked for, and keeps each text once.
class SourceShelf {
  public:
    explicit SourceShelf(trace::StoredFiles& files) : files_(files) {}

    std::shared_ptr<const SourceFile> find(CodeObjectId object, std::string_view name) {
        std::shared_ptr<const SourceFile>& known = by_object_[{object, std::string(name)}];
        if (known) return known;
        auto source =
            std::make_shared<SourceFile>(SourceFile{std::string(name), read(object, name)});
        const auto [same, is_new] = by_text_.try_emplace(
            {source->name, source->text ? std::string_view(*source->text) : ""}, source);
        if (is_new && source->text) {
            source->lines = symbols::lines_of(*source->text);
            kept_bytes_ += source->text->size() + source->lines.size() * sizeof(std::string_view);
        }
        return known = same->second;
    }

  private:
    std::optional<std::string> read(CodeObjectId object, std::string_view name) {
        constexpr std::size_t most_kept_bytes = 4 * symbols::most_bytes_of_all_sources;
        const trace::StoredFile* const file =
            files_.find(records::Attachment::Kind::source, number(object), name);
        if (file == nullptr || !file->is_whole() || file->size_bytes > symbols::most_source_bytes ||
            kept_bytes_ > most_kept_bytes) {
            return std::nullopt;
        }
        try {
            std::string text;
            files_.read(*file, [&](std::string_view piece) { text += piece; });
            return text;
        } catch (const Error&) {
            return std::nullopt;  // the trace comes through a pipe
        }
    }

    trace::StoredFiles& files_;
    std::map<std::pair<CodeObjectId, std::string>, std::shared_ptr<const SourceFile>> by_object_;
    std::map<std::pair<std::string_view, std::string_view>, std::shared_ptr<const SourceFile>>
        by_text_;
    std::size_t kept_bytes_ = 0;
};

// The weights of one HotSpots.
struct Pool {
    std::optional<records::Sampling> sampling;
    std::map<Place, Weight> weights;
};

std::string stall_name(const Key& key, const trace::Catalog& catalog) {
    if (key.stall != TextId::none) return catalog.text(key.stall);
    return lower_case(std::string(stall_reason_name(key.stall_reason)));
}

std::vector<Pool> pool_weights(const auto& weights, const trace::Catalog& catalog) {
    using records::Sampling;
    std::map<std::tuple<bool, records::SamplingMethod, records::SamplingUnit, std::uint64_t>, Pool>
        pools;
    for (const auto& [key, count] : weights) {
        const auto found = catalog.samplings.find(key.agent);
        const bool is_known = key.is_sample && found != catalog.samplings.end();
        const Sampling plan = is_known ? found->second : Sampling{key.agent};
        Pool& pool = pools[{!key.is_sample, plan.method, plan.unit, plan.interval}];
        if (key.is_sample && (!pool.sampling || plan.agent < pool.sampling->agent)) {
            pool.sampling = plan;
        }
        Weight& weight = pool.weights[{key.object, key.offset}];
        weight.count += count;
        if (key.stall != TextId::none || key.stall_reason != 0) {
            weight.stalls[stall_name(key, catalog)] += count;
        }
    }
    std::vector<Pool> list;
    list.reserve(pools.size());
    for (auto& [key, pool] : pools) list.push_back(std::move(pool));
    return list;
}

class Arranger {
  public:
    explicit Arranger(trace::Reader& reader) : catalog_(reader.catalog()), shelf_(reader.files()) {}

    HotSpots arrange(Pool pool) {
        HotSpots spots{pool.sampling};
        std::map<std::string, std::map<std::pair<const SourceFile*, std::uint32_t>, HotLine>>
            functions;
        for (auto& [place, weight] : pool.weights) {
            const auto facts = catalog_.instructions.at(place.first, place.second);
            const auto source = facts.line != 0 ? shelf_.find(place.first, facts.file) : nullptr;
            const std::string name =
                facts.function.empty() ? name_of_object(place.first) : std::string(facts.function);
            HotLine& line = functions[name][{source.get(), facts.line}];
            line.source = source;
            line.number = facts.line;
            line.weight.add(weight);
            spots.total += weight.count;
            line.instructions.push_back({format_of(place.first), place.first,
                                         offset_in_function(place, name), std::string(facts.text),
                                         std::move(weight)});
        }
        for (auto& [name, lines] : functions) {
            HotFunction& function = spots.functions.emplace_back(HotFunction{name});
            for (auto& [key, line] : lines) {
                function.weight.add(line.weight);
                function.lines.push_back(std::move(line));
            }
            std::ranges::sort(function.lines, comes_before);
        }
        std::ranges::stable_sort(spots.functions, std::greater(),
                                 [](const HotFunction& function) { return function.weight.count; });
        return spots;
    }

  private:
    static bool comes_before(const HotLine& one, const HotLine& other) {
        if (one.source == other.source) return one.number < other.number;
        if (!one.source || !other.source) return !other.source;
        return std::tie(one.source->name, one.source->text) <
               std::tie(other.source->name, other.source->text);
    }

    Format format_of(CodeObjectId object) const {
        const auto code = catalog_.codes.find(object);
        return code != catalog_.codes.end() ? code->second.format : Format::host_elf;
    }

    std::string name_of_object(CodeObjectId object) const {
        if (object == CodeObjectId::none) return "(outside any code object)";
        const auto code = catalog_.codes.find(object);
        if (code == catalog_.codes.end()) return "(unknown code object)";
        const std::string& name = code->second.name;
        return "(in " + std::string(file_name(name)) + ")";
    }

    std::uint64_t offset_in_function(const Place& place, const std::string& function) const {
        const auto resolution = catalog_.resolutions.find(place.first);
        if (resolution == catalog_.resolutions.end()) return place.second;
        const auto start = resolution->second.function_offsets.find(function);
        const bool is_known = start != resolution->second.function_offsets.end();
        return is_known && start->second <= place.second ? place.second - start->second
                                                         : place.second;
    }

    const trace::Catalog& catalog_;
    SourceShelf shelf_;
};

// A kernel for the host calls libraries that have no lines, however it is built.
std::set<Format> formats_without_lines(const symbols::Hits& hits, const trace::Catalog& catalog) {
    std::map<Format, std::array<std::uint64_t, 2>> weights;  // without lines, and with
    for (const auto& [id, code] : catalog.codes) {
        const auto hit = hits.objects.find(id);
        const auto resolution = catalog.resolutions.find(id);
        if (hit == hits.objects.end() || resolution == catalog.resolutions.end()) continue;
        // Then other build options would not have helped.
        if (resolution->second.lacks_lines || resolution->second.function_offsets.empty()) continue;
        const bool has_lines = std::ranges::any_of(hit->second.offsets, [&](std::uint64_t offset) {
            return catalog.instructions.at(hit->first, offset).line != 0;
        });
        weights[code.format][has_lines ? 1 : 0] += hit->second.weight;
    }
    std::set<Format> formats;
    for (const auto& [format, weight] : weights) {
        if (format == Format::host_elf ? weight[1] == 0 : weight[0] > weight[1]) {
            formats.insert(format);
        }
    }
    return formats;
}

}  // namespace

std::size_t InspectionProfiler::Hash::operator()(const Key& key) const noexcept {
    constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15;
    const std::uint64_t rest = number(key.agent) << 24 ^ number(key.stall) << 4 ^ key.stall_reason;
    return ((number(key.object) * mixer) ^ key.offset) * mixer + rest;
}

void InspectionProfiler::add(const records::KernelDispatch& dispatch) {
    if (dispatch.work.timing == records::Timing::failed) return;
    Statistics& kernels = profile_.agents[dispatch.agent].kernels;
    if (dispatch.work.timing != records::Timing::measured) return kernels.add_untimed();
    kernels.add(dispatch.work.end_ns - dispatch.work.start_ns);
}

void InspectionProfiler::add(const records::PcSample& sample) {
    ++profile_.event_count;
    InspectionProfile::Agent& agent = profile_.agents[sample.agent];
    (sample.is_invalid != 0 ? agent.invalid_samples : agent.samples) += sample.count;
    if (sample.is_invalid != 0 || sample.count == 0) return;
    const bool is_stalled = sample.is_issued == 0;
    weights_[{.object = sample.object,
              .offset = sample.object != CodeObjectId::none ? sample.offset : 0,
              .agent = sample.agent,
              .stall = is_stalled ? sample.stall : TextId::none,
              .stall_reason = is_stalled ? stall_reason_of(sample) : 0,
              .is_sample = true}] += sample.count;
}

void InspectionProfiler::add(const records::ProbedDispatch& dispatch) {
    ++profile_.event_count;
    ++profile_.probed_dispatches;
    if (dispatch.count_rows > 0) ++profile_.counted_dispatches;
    if (dispatch.trace_bytes > 0) ++profile_.thread_traces;
    profile_.thread_trace_bytes += dispatch.trace_bytes;
    announced_counts_ += dispatch.count_rows;
}

void InspectionProfiler::add(const records::InstructionCount& count) {
    ++profile_.event_count;
    ++present_counts_;
    if (count.executions > 0) weights_[{count.object, count.offset}] += count.executions;
}

InspectionProfile InspectionProfiler::finish(trace::Reader& reader) {
    symbols::Hits hits;
    for (const auto& [key, count] : weights_) hits.add(key.object, key.offset, count);
    symbols::resolve_what_is_missing(reader, hits);

    const trace::Catalog& catalog = reader.catalog();
    Arranger arranger(reader);
    for (Pool& pool : pool_weights(weights_, catalog)) {
        profile_.hot_spots.push_back(arranger.arrange(std::move(pool)));
    }
    profile_.formats_without_lines = formats_without_lines(hits, catalog);
    profile_.missing_tools = symbols::missing_tools(catalog);
    profile_.missing_counts = announced_counts_ - std::min(announced_counts_, present_counts_);
    return std::move(profile_);
}

}  // namespace warpwave::analysis
