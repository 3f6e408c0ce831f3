#include "analysis/activity.hpp"

#include <algorithm>
#include <set>

#include "analysis/in_order.hpp"
#include "analysis/launch_sites.hpp"
#include "analysis/memory_use.hpp"
#include "base/utf8.hpp"

namespace warpwave::analysis {
namespace {

using records::Timing;

bool has_times(const records::DeviceWork& work) {
    return (work.timing == Timing::measured || work.timing == Timing::batch) &&
           work.start_ns != 0 && work.end_ns >= work.start_ns;
}

std::uint64_t own_duration_ns(const records::DeviceWork& work) {
    return work.timing == Timing::measured ? work.end_ns - std::min(work.start_ns, work.end_ns) : 0;
}

class Follower final : public OrderedVisitor {
  public:
    Follower(const Source& source, const Naming& naming)
        : source_(source), catalog_(source.catalog()), names_(catalog_, naming), host_(catalog_) {}

    void on(const records::Marker& marker) override { host_.add(marker); }
    void on(const records::ApiCall& call) override { host_.add(call); }
    void on(const records::MemoryAllocation& allocation) override { memory_.add(allocation); }

    void on(const records::KernelDispatch& dispatch) override {
        const records::DeviceWork& work = dispatch.work;
        const auto submitter = host_.submitter_of(work);
        Kernel& kernel = kernel_of(dispatch);
        if (has_times(work)) watch_of(dispatch.agent).add(dispatch, *kernel.name, submitter);
        if (work.timing == Timing::measured)
            durations_of(kernel, dispatch).add(own_duration_ns(work));
        if (submitter)
            work_in(submitter->nesting).kernels.add(work.start_ns, own_duration_ns(work));
        if (dispatch.stack == StackId::none) return;
        kernel.stacks[dispatch.stack].add(work.start_ns, own_duration_ns(work));
    }

    void on(const records::MemoryCopy& copy) override {
        const auto submitter = host_.submitter_of(copy.work);
        const AgentId device = device_of(copy);
        if (has_times(copy.work) && device != AgentId::none) watch_of(device).add(copy, submitter);
        if (!submitter) return;
        work_in(submitter->nesting).copies.add(copy.work.start_ns, own_duration_ns(copy.work));
    }

    Activity finish() {
        for (auto& [id, watch] : watches_) {
            const auto agent = catalog_.agents.find(id);
            activity_.devices.push_back(
                {source_.label, catalog_.process.host, names_.agent(id),
                 agent != catalog_.agents.end() ? agent->second : records::Agent{id},
                 watch.finish(), memory_.peak_bytes(id)});
        }
        sum_up_ranges();
        for (const auto& [key, kernel] : kernels_) sum_up_sites(kernel);
        activity_.is_sampled = !catalog_.samplings.empty();
        activity_.is_serialized = source_.count_of(records::CountedDispatch::kind) > 0 ||
                                  source_.count_of(records::ProbedDispatch::kind) > 0;
        return std::move(activity_);
    }

  private:
    struct Kernel {
        KernelId id{};
        const std::string* name = nullptr;
        std::map<LaunchShape, Distribution>* shapes = nullptr;
        std::unordered_map<StackId, Cost> stacks;
    };

    Kernel& kernel_of(const records::KernelDispatch& dispatch) {
        Kernel& kernel =
            kernels_[std::uint64_t{number(dispatch.label)} << 32 | number(dispatch.kernel)];
        if (kernel.name != nullptr) return kernel;
        auto& [name, shapes] =
            *activity_.shapes
                 .try_emplace(valid_utf8(names_.kernel(dispatch.kernel, dispatch.label)))
                 .first;
        return kernel = {dispatch.kernel, &name, &shapes};
    }

    static Distribution& durations_of(const Kernel& kernel, const records::KernelDispatch& launch) {
        constexpr std::size_t most_shapes = 64;
        const LaunchShape shape{{launch.grid.x, launch.grid.y, launch.grid.z},
                                {launch.workgroup.x, launch.workgroup.y, launch.workgroup.z}};
        const auto known = kernel.shapes->find(shape);
        if (known != kernel.shapes->end()) return known->second;
        return (*kernel.shapes)[kernel.shapes->size() < most_shapes ? shape : LaunchShape()];
    }

    DeviceWatch& watch_of(AgentId agent) {
        return watches_.try_emplace(agent, source_, agent, host_, activity_.delays).first->second;
    }

    RangeWork& work_in(std::uint32_t nesting) {
        if (nesting >= nested_work_.size()) nested_work_.resize(nesting + 1);
        return nested_work_[nesting];
    }

    // A range inside one of the same name adds nothing to it.
    void sum_up_ranges() {
        for (std::uint32_t nesting = 1; nesting < nested_work_.size(); ++nesting) {
            const RangeWork& work = nested_work_[nesting];
            if (work.kernels.count + work.copies.count == 0) continue;
            std::set<std::string> names;
            for (std::uint32_t at = nesting; at != 0; at = host_.nestings()[at].outer) {
                names.insert(valid_utf8(catalog_.text(host_.nestings()[at].innermost)));
            }
            for (const std::string& name : names) activity_.ranges[name].merge(work);
        }
    }

    void sum_up_sites(const Kernel& kernel) {
        for (const auto& [stack, cost] : kernel.stacks) {
            const auto callers = callers_of(catalog_, stack, catalog_.kernel(kernel.id).name);
            if (callers.empty()) continue;
            const records::Frame& frame = launch_site(callers, catalog_);
            // A line may be inlined into several functions.
            const std::string place = frame.line != 0
                                          ? frame.file + ":" + std::to_string(frame.line)
                                          : frame_text(frame, PathStyle::name);
            activity_.sites[place].merge(
                {frame, cost, {{*kernel.name, cost}}, callers, cost.total_ns});
        }
    }

    const Source& source_;
    const trace::Catalog& catalog_;
    Names names_;
    HostHistory host_;
    MemoryUse memory_{source_};
    Activity activity_;
    std::map<AgentId, DeviceWatch> watches_;
    std::unordered_map<std::uint64_t, Kernel> kernels_;
    std::vector<RangeWork> nested_work_;
};

}  // namespace

void LaunchSite::merge(const LaunchSite& other) {
    frame = other.frame;
    launches.merge(other.launches);
    merge_maps(kernels, other.kernels);
    if (!callers.empty() && other.callers_ns <= callers_ns) return;
    callers = other.callers;
    callers_ns = other.callers_ns;
}

void Activity::merge(const Activity& other) {
    devices.insert(devices.end(), other.devices.begin(), other.devices.end());
    for (const auto& [kernel, more] : other.shapes) merge_maps(shapes[kernel], more);
    merge_maps(ranges, other.ranges);
    merge_maps(sites, other.sites);
    delays.merge(other.delays);
    is_sampled |= other.is_sampled;
    is_serialized |= other.is_serialized;
}

DeviceTime Activity::device_time() const {
    DeviceTime sum;
    for (const DeviceActivity& device : devices) {
        sum.busy_ns += device.time.busy_ns;
        sum.idle_ns += device.time.idle_ns;
    }
    return sum;
}

bool Activity::has_shared_device() const {
    std::set<std::tuple<std::string, std::string, std::string, std::uint32_t, std::uint32_t>> seen;
    return std::ranges::any_of(devices, [&](const DeviceActivity& device) {
        const records::Agent& agent = device.agent;
        const bool is_new = seen.emplace(device.host, agent.product, agent.uuid, agent.pci_domain,
                                         agent.pci_location)
                                .second;
        return !is_new && device.process != devices.front().process;
    });
}

std::vector<const LaunchSite*> Activity::sorted_sites() const {
    std::vector<const LaunchSite*> sorted;
    sorted.reserve(sites.size());
    for (const auto& [text, site] : sites) sorted.push_back(&site);
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const LaunchSite* site) { return site->launches.total_ns; });
    return sorted;
}

Activity activity_of(const Source& source, const Naming& naming) {
    Follower follower(source, naming);
    if (source.count_of(records::KernelDispatch::kind) +
            source.count_of(records::MemoryCopy::kind) >
        0) {
        visit_in_order(source, follower);
    }
    return follower.finish();
}

}  // namespace warpwave::analysis
