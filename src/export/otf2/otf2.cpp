#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "export/formats.hpp"
#include "export/job_summary.hpp"
#include "export/labels.hpp"
#include "export/otf2/archive.hpp"
#include "export/slices/lanes.hpp"
#include "export/slices/pace.hpp"
#include "export/slices/tracks.hpp"
#include "export/slices/words.hpp"
#include "export/text.hpp"

namespace warpwave::exports::otf2 {
namespace {

using analysis::Domain;
using records::Api;
using slices::Track;

OTF2_Paradigm paradigm_of(Domain domain) {
    switch (domain) {
        case Domain::marker_api:
        case Domain::rocdecode_api:
            return OTF2_PARADIGM_USER;
        case Domain::opencl_api:
            return OTF2_PARADIGM_OPENCL;
        case Domain::cuda_api:
            return OTF2_PARADIGM_CUDA;
        case Domain::openmp:
            return OTF2_PARADIGM_OPENMP;
        default:
            return OTF2_PARADIGM_HIP;
    }
}

// A record of device work does not say which runtime it came from.
OTF2_Paradigm device_paradigm(const trace::Catalog& catalog) {
    const auto has = [&](Api api) { return slices::has_api(catalog, api); };
    if (has(Api::hip_runtime)) return OTF2_PARADIGM_HIP;
    if (has(Api::cuda_runtime) || has(Api::cuda_driver)) return OTF2_PARADIGM_CUDA;
    if (has(Api::opencl)) return OTF2_PARADIGM_OPENCL;
    return has(Api::hsa_core) ? OTF2_PARADIGM_HIP : OTF2_PARADIGM_UNKNOWN;
}

bool is_mark(const records::ApiCall& call) {
    constexpr std::uint16_t roctx_mark = 0;
    return call.api == Api::marker_range && call.operation == roctx_mark;
}

// Takes the records of one process, and writes its location groups, locations and events.
class ProcessWriter {
  public:
    ProcessWriter(Archive& archive, const analysis::Source& source, analysis::Naming naming)
        : archive_(archive), catalog_(source.catalog()), naming_(naming), pace_(source) {
        for (std::size_t domain = 0; domain < categories_.size(); ++domain) {
            categories_[domain] =
                definitions_.string(slices::category_of(static_cast<Domain>(domain)));
        }
    }

    void operator()(const records::ApiCall& call) {
        const std::uint32_t id = std::uint32_t{number(call.api)} << 16 | call.operation;
        add_call(call, NameKind::operation, id,
                 [&] { return catalog_.operation_name(call.api, call.operation); });
    }

    void operator()(const records::Marker& marker) {
        if (is_mark(marker.call)) return;
        add_call(marker.call, NameKind::text, number(marker.text),
                 [&] { return catalog_.text(marker.text); });
    }

    void operator()(const records::KernelDispatch& dispatch) {
        const bool is_renamed = dispatch.label != TextId::none && naming_.renames_kernels;
        const OTF2_RegionRef name =
            region(is_renamed ? NameKind::text : NameKind::kernel,
                   is_renamed ? number(dispatch.label) : number(dispatch.kernel),
                   OTF2_REGION_ROLE_FUNCTION, device_paradigm_,
                   [&] { return names_.kernel(dispatch.kernel, dispatch.label); });
        const records::DeviceWork& work = dispatch.work;
        add({Track::Kind::queue, work.thread, dispatch.agent, work.queue}, work,
            enter(name, Domain::kernel_dispatch, work.timing));
    }

    void operator()(const records::MemoryCopy& copy) {
        const OTF2_RegionRef name =
            region(NameKind::copy, number(copy.operation), OTF2_REGION_ROLE_DATA_TRANSFER,
                   device_paradigm_, [&] { return analysis::name_of(copy.operation); });
        add({Track::Kind::copies, copy.work.thread, copy.destination}, copy.work,
            enter(name, Domain::memory_copy, copy.work.timing));
    }

    void operator()(const records::MemoryAllocation& allocation) {
        const OTF2_RegionRef name =
            region(NameKind::allocation, number(allocation.operation), OTF2_REGION_ROLE_ALLOCATE,
                   device_paradigm_, [&] { return analysis::name_of(allocation.operation); });
        add({Track::Kind::allocations, allocation.thread, allocation.agent}, allocation,
            enter(name, Domain::memory_allocation));
    }

    void write(const std::string& name, OTF2_SystemTreeNodeRef node) {
        define_groups(name, node);
        const ThreadId main_thread{catalog_.process.pid};
        const slices::TrackNumbers numbers(tracks_, main_thread);
        if (tracks_.all().empty()) define_location({Track::Kind::thread, main_thread}, 0, numbers);
        write_locations(on_host_, slices::Nesting::always, numbers);
        write_locations(on_devices_, slices::Nesting::if_crowded, numbers);
    }

  private:
    enum class NameKind : std::uint8_t { operation, text, kernel, copy, allocation };

    // Each lane is a location. The archive takes those one by one, so all but a track's first wait.
    void write_locations(slices::Sorter& spans, slices::Nesting nesting,
                         const slices::TrackNumbers& numbers) {
        std::optional<std::uint32_t> track;
        OTF2_LocationRef first_lane = 0;
        std::optional<slices::Sorter> waiting;
        const auto finish_track = [&] {
            while (const slices::Span* event = waiting ? waiting->next() : nullptr) {
                archive_.write(first_lane + event->track, event->start,
                               slices::from_bytes<Event>(event->details));
            }
            waiting.emplace(archive_.anchor_path());
            first_lane = definitions_.locations.size();
        };
        const auto add_event = [&](const slices::Edge& edge, const Event& event) {
            if (edge.lane == 0) return archive_.write(first_lane, edge.time, event);
            waiting->add(
                {.track = edge.lane, .start = edge.time, .details = slices::bytes_of(event)});
        };
        const auto region_of = [](const slices::Span& span) {
            return slices::from_bytes<Event>(span.details).region;
        };
        const auto enter = [&](const slices::Edge& edge, const slices::Span& span) {
            pace_.count_record();
            if (std::exchange(track, edge.track) != edge.track) finish_track();
            if (first_lane + edge.lane == definitions_.locations.size()) {
                define_location(tracks_[edge.track], edge.lane, numbers);
            }
            add_event(edge, slices::from_bytes<Event>(span.details));
        };
        const auto leave = [&](const slices::Edge& edge) {
            add_event(edge, {.region = static_cast<OTF2_RegionRef>(edge.tag)});
        };
        slices::for_each_edge(spans, nesting, region_of, enter, leave);
        finish_track();
    }

    OTF2_RegionRef region(NameKind kind, std::uint32_t id, OTF2_RegionRole role,
                          OTF2_Paradigm paradigm, auto&& make_name) {
        const auto [entry, is_new] = regions_.try_emplace(std::uint64_t{number(kind)} << 32 | id);
        if (is_new) entry->second = definitions_.region(make_name(), role, paradigm);
        return entry->second;
    }

    Event enter(OTF2_RegionRef name, Domain domain, records::Timing timing = {}) {
        Event event{name, categories_[number(domain)]};
        if (timing != records::Timing::measured) {
            event.timing = definitions_.string(slices::name_of(timing));
        }
        return event;
    }

    void add_call(const records::ApiCall& call, NameKind kind, std::uint32_t id, auto&& make_name) {
        const Domain domain = analysis::domain_of(call.api);
        const OTF2_RegionRef name =
            region(kind, id, OTF2_REGION_ROLE_FUNCTION, paradigm_of(domain), make_name);
        add({Track::Kind::thread, call.thread}, call, enter(name, domain));
    }

    void add(const Track& track, const auto& record, const Event& event) {
        (track.kind == Track::Kind::thread ? on_host_ : on_devices_)
            .add({tracks_.index_of(track), record.start_ns, record.end_ns,
                  number(record.correlation), slices::bytes_of(event)});
    }

    void define_groups(const std::string& name, OTF2_SystemTreeNodeRef node) {
        std::vector<Definitions::Group>& groups = definitions_.groups;
        process_group_ = static_cast<OTF2_LocationGroupRef>(groups.size());
        groups.push_back({definitions_.string(name), OTF2_LOCATION_GROUP_TYPE_PROCESS, node,
                          OTF2_UNDEFINED_LOCATION_GROUP});
        for (const auto& [id, agent] : catalog_.agents) {
            agent_groups_[id] = static_cast<OTF2_LocationGroupRef>(groups.size());
            groups.push_back({definitions_.string(agent.name), OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
                              node, process_group_});
        }
    }

    void define_location(const Track& track, std::uint32_t lane,
                         const slices::TrackNumbers& numbers) {
        const std::string agent =
            track.agent == AgentId::none
                ? "UNK 0"
                : fmt::format("{} Agent-{}", slices::agent_type(catalog_, track.agent),
                              names_.agent_index(track.agent));
        std::string name = fmt::format("Thread {}", number(track.thread));
        if (track.kind == Track::Kind::thread)
            name = with_thread_name(name, catalog_, track.thread);
        if (track.kind == Track::Kind::queue) {
            name += fmt::format(", Compute on {}, Queue {}", agent,
                                numbers.queues.at({track.agent, track.queue}));
        }
        if (track.kind == Track::Kind::copies) name += ", Copy to " + agent;
        if (track.kind == Track::Kind::allocations) name += ", Memory Operation at " + agent;
        if (lane > 0) name += fmt::format(", Lane {}", lane);
        const auto group = agent_groups_.find(track.agent);
        const OTF2_LocationType type = track.kind == Track::Kind::thread
                                           ? OTF2_LOCATION_TYPE_CPU_THREAD
                                           : OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
        definitions_.locations.push_back(
            {definitions_.string(name), type,
             group != agent_groups_.end() ? group->second : process_group_});
    }

    Archive& archive_;
    Definitions& definitions_ = archive_.definitions();
    const trace::Catalog& catalog_;
    analysis::Naming naming_;
    slices::Pace pace_;
    analysis::Names names_{catalog_, naming_};
    OTF2_Paradigm device_paradigm_ = device_paradigm(catalog_);
    std::array<OTF2_StringRef, analysis::domain_count> categories_{};
    std::unordered_map<std::uint64_t, OTF2_RegionRef> regions_;
    OTF2_LocationGroupRef process_group_ = 0;
    std::map<AgentId, OTF2_LocationGroupRef> agent_groups_;
    slices::Tracks tracks_;
    slices::Sorter on_host_{archive_.anchor_path()};
    slices::Sorter on_devices_{archive_.anchor_path()};
};

// A node for each host, under a common root if there are several.
std::map<std::string, OTF2_SystemTreeNodeRef> define_hosts(const analysis::Timeline& timeline,
                                                           Definitions& definitions) {
    const auto host_of = [](const analysis::Source& source) -> const std::string& {
        return source.catalog().process.host;
    };
    OTF2_SystemTreeNodeRef root = OTF2_UNDEFINED_SYSTEM_TREE_NODE;
    if (std::ranges::adjacent_find(timeline.sources, std::not_equal_to(), host_of) !=
        timeline.sources.end()) {
        definitions.nodes.push_back(
            {definitions.string("job"), definitions.string("cluster"), root});
        root = 0;
    }
    std::map<std::string, OTF2_SystemTreeNodeRef> nodes;
    for (const analysis::Source& source : timeline.sources) {
        if (!nodes.try_emplace(host_of(source), definitions.nodes.size()).second) continue;
        definitions.nodes.push_back({definitions.string(slices::program_name(source.catalog())),
                                     definitions.string(host_of(source)), root});
    }
    return nodes;
}

void define_times(const analysis::Source& source, Definitions& definitions) {
    for (const std::uint64_t time_ns : {source.start_ns(), source.end_ns()}) {
        definitions.cover(
            std::min(std::max(time_ns, source.window.start_ns), source.window.end_ns));
    }
    const std::vector<records::ClockPair>& pairs = source.catalog().clock_pairs;
    if (definitions.wall_clock_offset_ns == 0 && !pairs.empty()) {
        definitions.wall_clock_offset_ns =
            pairs.front().realtime_ns - (pairs.front().boottime_ns + source.shift_ns);
    }
}

}  // namespace
}  // namespace warpwave::exports::otf2

namespace warpwave::exports {

Paths write_otf2(const Request& request) {
    otf2::Archive archive(request.prefix + "_results");
    const auto nodes = otf2::define_hosts(request.timeline, archive.definitions());
    for (const analysis::Source& source : request.timeline.sources) {
        const trace::Catalog& catalog = source.catalog();
        otf2::define_times(source, archive.definitions());
        otf2::ProcessWriter writer(archive, source, request.settings.naming);
        source.for_each_event(writer);
        const bool is_alone = request.timeline.sources.size() == 1;
        writer.write(is_alone ? slices::program_name(catalog) : source.label,
                     nodes.at(catalog.process.host));
    }
    std::string description = completeness(request.timeline);
    for (const std::string& gap : gaps(request.timeline)) description += ". Incomplete: " + gap;
    archive.describe(shortened(description, 4096));
    archive.close();
    return {archive.anchor_path()};
}

}  // namespace warpwave::exports
