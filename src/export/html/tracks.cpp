#include "export/html/tracks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/device_watch.hpp"
#include "analysis/in_order.hpp"
#include "analysis/names.hpp"
#include "export/labels.hpp"
#include "export/text.hpp"

namespace warpwave::exports::html {
namespace {

constexpr std::size_t most_tracks = 2000;
constexpr std::size_t most_lanes = 12;
constexpr std::uint32_t no_track = ~0U;

}  // namespace

class Tracks::Reader final : public analysis::OrderedVisitor {
  public:
    Reader(Tracks& tracks, const trace::Catalog& catalog, const analysis::Naming& naming)
        : tracks_(tracks), catalog_(catalog), names_(catalog, naming), host_(catalog) {}

    bool wants(records::EventKind kind) const override {
        return kind != records::MemoryAllocation::kind;
    }

    void on(const records::Marker& marker) override {
        host_.add(marker);
        const records::ApiCall& range = marker.call;
        const auto name =
            name_of('r', number(marker.text), [&] { return catalog_.text(marker.text); });
        tracks_.add(thread_track(Kind::ranges, range.thread), {range.start_ns, range.end_ns, name});
    }

    void on(const records::ApiCall& call) override {
        host_.add(call);
        const auto name = name_of('a', std::uint64_t{number(call.api)} << 16 | call.operation, [&] {
            return catalog_.operation_name(call.api, call.operation);
        });
        tracks_.add(thread_track(Kind::calls, call.thread), {call.start_ns, call.end_ns, name});
    }

    void on(const records::KernelDispatch& dispatch) override {
        const std::uint64_t key =
            std::uint64_t{number(dispatch.label)} << 32 | number(dispatch.kernel);
        add_work(dispatch.work, dispatch.agent,
                 name_of('k', key, [&] { return names_.kernel(dispatch.kernel, dispatch.label); }));
    }

    void on(const records::MemoryCopy& copy) override {
        add_work(copy.work, std::max(analysis::device_of(copy), AgentId::host),
                 name_of('c', number(copy.operation),
                         [&] { return operation_words(analysis::name_of(copy.operation)); }));
    }

  private:
    std::uint32_t name_of(char kind, std::uint64_t id, const auto& text) {
        const auto [known, is_new] = name_ids_[kind % name_ids_.size()].try_emplace(id);
        if (is_new) known->second = tracks_.name_of(kind, text());
        return known->second;
    }

    std::uint32_t track(Kind kind, std::uint64_t id, const auto& label) {
        const auto [known, is_new] = track_ids_[number(kind)].try_emplace(id, no_track);
        if (is_new && tracks_.tracks_.size() < most_tracks) {
            known->second = static_cast<std::uint32_t>(tracks_.tracks_.size());
            tracks_.tracks_.push_back(
                {static_cast<std::uint32_t>(tracks_.processes_.size() - 1), kind, label()});
        }
        return known->second;
    }

    std::uint32_t thread_track(Kind kind, ThreadId thread) {
        return track(kind, number(thread), [&] {
            const bool is_main = number(thread) == catalog_.process.pid;
            const std::string label =
                is_main ? "Main thread" : fmt::format("Thread {}", number(thread));
            return with_thread_name(label, catalog_, thread) +
                   (kind == Kind::ranges ? ": ranges" : ": calls");
        });
    }

    void add_work(const records::DeviceWork& work, AgentId agent, std::uint32_t name) {
        Slice slice{work.start_ns, work.end_ns, name};
        if (const auto submitter = host_.submitter_of(work); submitter && submitter->is_call) {
            slice.launch_track = thread_track(Kind::calls, work.thread);
            slice.launch_ns = slice.launch_track != no_track ? submitter->start_ns : 0;
        }
        tracks_.add(track(Kind::device, std::uint64_t{number(agent)} << 32 | number(work.stream),
                          [&] {
                              return fmt::format("{}: stream {}", names_.agent(agent),
                                                 number(work.stream));
                          }),
                    slice);
    }

    Tracks& tracks_;
    const trace::Catalog& catalog_;
    analysis::Names names_;
    analysis::HostHistory host_;
    std::array<std::unordered_map<std::uint64_t, std::uint32_t>, 32> name_ids_;  // by letter
    std::array<std::unordered_map<std::uint64_t, std::uint32_t>, 3> track_ids_;
};

void Tracks::add(const analysis::Source& source, const analysis::Naming& naming) {
    processes_.push_back(source.label);
    Reader reader(*this, source.catalog(), naming);
    analysis::visit_in_order(source, reader);
}

std::uint32_t Tracks::name_of(char kind, std::string_view text) {
    const auto known = name_ids_.find(kind + std::string(text));
    if (known != name_ids_.end()) return known->second;
    const std::string kept(names_.size() < most_names_ ? text : "(one of too many names)");
    const auto [place, is_new] = name_ids_.try_emplace(kind + kept, names_.size());
    if (is_new) names_.push_back({kept, kind == 'k' ? brief_name(kept) : "", kind});
    return place->second;
}

// False if it was merged. What overlaps is merged at any resolution.
bool Tracks::append(Lane& lane, const Slice& slice) const {
    Slice* const last = lane.empty() ? nullptr : &lane.back();
    if (last == nullptr ||
        (slice.start_ns >= last->end_ns && slice.end_ns - last->start_ns >= resolution_ns_)) {
        lane.push_back(slice);
        return true;
    }
    last->end_ns = std::max(last->end_ns, slice.end_ns);
    last->count += slice.count;
    last->busy_ns += slice.busy_ns;
    last->launch_ns = 0;
    if (slice.longest_ns > last->longest_ns) {
        last->name = slice.name;
        last->longest_ns = slice.longest_ns;
    }
    return false;
}

void Tracks::add(std::uint32_t track, Slice slice) {
    if (track == no_track || slice.start_ns == 0 || slice.end_ns < slice.start_ns) {
        ++left_out_count_;
        return;
    }
    ++event_count_;
    slice.busy_ns = slice.longest_ns = slice.end_ns - slice.start_ns;
    std::vector<Lane>& lanes = tracks_[track].lanes;
    auto free = std::ranges::find_if(
        lanes, [&](const Lane& lane) { return lane.back().end_ns <= slice.start_ns; });
    if (free == lanes.end()) {
        if (lanes.size() < most_lanes) lanes.emplace_back();
        free = lanes.end() - 1;
    }
    if (append(*free, slice) && ++slice_count_ > most_slices_) coarsen();
}

void Tracks::coarsen() {
    while (slice_count_ > most_slices_ * 3 / 4 && resolution_ns_ / 2 <= end_ns_ - start_ns_ &&
           resolution_ns_ < std::uint64_t{1} << 62) {
        resolution_ns_ = std::max<std::uint64_t>(resolution_ns_ * 3 / 2, 1000);
        slice_count_ = 0;
        for (Track& track : tracks_) {
            for (Lane& lane : track.lanes) {
                for (const Slice& slice : std::exchange(lane, {})) append(lane, slice);
                slice_count_ += lane.size();
            }
        }
    }
}

void Tracks::shrink() {
    most_slices_ /= 2;
    most_name_bytes_ = std::max<std::size_t>(most_name_bytes_ / 2, 8);
    coarsen();
}

// Each slice is six numbers: the gap before it, its length, its name, and its count. Then come its
// busy time and 0 if it is merged, or else how long before it was launched and from which track.
void Tracks::write(json::Writer& out, const Lane& lane) const {
    std::uint64_t last_ns = start_ns_;
    for (const Slice& slice : lane) {
        out.value(static_cast<std::int64_t>(slice.start_ns - std::exchange(last_ns, slice.end_ns)));
        out.value(slice.end_ns - slice.start_ns);
        out.value(slice.name);
        out.value(slice.count);
        const bool has_arrow = slice.launch_ns != 0 && slice.launch_ns < slice.start_ns;
        out.value(slice.count > 1 ? slice.busy_ns
                  : has_arrow     ? slice.start_ns - slice.launch_ns
                                  : 0);
        out.value(has_arrow ? slice.launch_track : 0);
    }
}

void Tracks::write(json::Writer& out) const {
    out.field("events", event_count_)
        .field("slices", slice_count_)
        .field("left_out", left_out_count_);
    out.field("resolution_ns", resolution_ns_).field("processes", processes_);
    out.key("names").objects(names_, [&](const Name& name) {
        out.field("text", shortened(name.text, most_name_bytes_));
        out.field("kind", std::string_view(&name.kind, 1));
        if (!name.label.empty()) out.field("label", shortened(name.label, most_name_bytes_));
    });
    out.key("tracks").objects(tracks_, [&](const Track& track) {
        out.field("process", track.process).field("label", track.label);
        out.field("is_device", track.kind == Kind::device);
        out.key("lanes").list([&] {
            for (const Lane& lane : track.lanes) out.list([&] { write(out, lane); });
        });
    });
}

}  // namespace warpwave::exports::html
