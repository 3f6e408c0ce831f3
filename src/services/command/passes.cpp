#include "services/command/passes.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace warpwave::counters::command {
namespace {

using Counters = std::vector<const Counter*>;
using Level = records::Notice::Level;
using records::Counting;

std::string names_of(const Counters& counters) {
    std::string names;
    for (const Counter* counter : counters) names += (names.empty() ? "" : " ") + counter->name;
    return names;
}

class Planner {
  public:
    Planner(const records::Agent& agent, Counting counting)
        : agent_(agent),
          device_("device " + std::to_string(records::device_index(agent.id))),
          use_(counting == Counting::streams ? Use::stream : Use::dispatch),
          hardware_passes_(counting == Counting::replays ? Passes::any : Passes::one) {}

    void prefer_samples() {
        try {
            passes_.is_sampled = source_of(agent_.id).samples_kernels();
        } catch (const Error&) {
            return;  // each counter will be left out, for that reason
        }
        if (!passes_.is_sampled) {
            return report(Level::note, "--pmc-fast is the same as --pmc on " + device_ +
                                           ", which has no quicker way to count");
        }
        use_ = Use::device;
        report(Level::note, "--pmc-fast counts all of " + device_ +
                                ", other processes included, from up to 0.1 ms before each kernel "
                                "to 0.1 ms after, and only sums that fit one pass");
    }

    void add(const records::CounterGroup& group) {
        Counters counters = look_up(group);
        if (counters.empty()) return;
        if (!refusal_of(counters)) return accept(counters);
        std::erase_if(counters, [this](const Counter* counter) { return !is_usable(*counter); });
        const std::vector<Counters> parts = split(counters);
        if (parts.size() > 1 && hardware_passes_ == Passes::one) return refuse(counters, parts);
        for (const Counters& part : parts) accept(part);
    }

    void choose_interval(const records::SampleInterval& asked) {
        if (passes_.configs.empty()) return;
        try {
            const std::optional<Intervals> possible = source_of(agent_.id).stream_intervals();
            if (!possible) throw Error("it cannot sample counters over time; use --pmc");
            const std::uint64_t asked_ns = asked.length == 0 ? possible->usual_ns : to_ns(asked);
            passes_.interval_ns = std::clamp(asked_ns, possible->shortest_ns, possible->longest_ns);
            if (passes_.interval_ns == asked_ns) return;
            report(Level::note, device_ + " is sampled every " +
                                    std::to_string(passes_.interval_ns) +
                                    " ns, which is the nearest that it can to " +
                                    std::to_string(asked_ns) + " ns");
        } catch (const Error& error) {
            passes_.configs.clear();
            report(Level::error, "nothing is sampled on " + device_ + ": " + error.what());
        }
    }

    // What only a kernel's first run shows goes first.
    void order_for_replay() {
        const auto needs_first_run = [this](const std::shared_ptr<const Config>& config) {
            return std::ranges::any_of(config->events(), [this](const Event& event) {
                return source_of(agent_.id).needs_first_run(event);
            });
        };
        std::ranges::stable_partition(passes_.configs, needs_first_run);
        while (passes_.configs.size() > 1 && needs_first_run(passes_.configs[1])) {
            leave_out(names_of(passes_.configs[1]->counters()),
                      "only a kernel's first run shows it; put it in one group with " +
                          names_of(passes_.configs[0]->counters()));
            passes_.configs.erase(passes_.configs.begin() + 1);
        }
    }

    // Groups that take turns may share counters.
    void forget_names() { seen_.clear(); }

    AgentPasses take() { return std::move(passes_); }

  private:
    // A counter is collected in the first group that names it.
    Counters look_up(const records::CounterGroup& group) {
        Counters counters;
        for (const records::CounterChoice& choice : group) {
            if (!choice.covers(agent_.id) || !seen_.insert(choice.name).second) continue;
            try {
                counters.push_back(&counter_named(agent_.id, choice.name));
            } catch (const Refusal& refusal) {
                leave_out(choice.name, refusal.what());
            }
        }
        return counters;
    }

    // What may pass with time is left for each kernel to find out.
    std::optional<Refusal> refusal_of(const Counters& counters) const {
        try {
            program_for(agent_.id, Config(agent_.id, counters).events(), use_, hardware_passes_);
        } catch (const Refusal& refusal) {
            if (refusal.cause() != Refusal::Cause::busy) return refusal;
        }
        return std::nullopt;
    }

    bool is_usable(const Counter& counter) {
        const std::optional<Refusal> refusal = refusal_of({&counter});
        if (!refusal) return true;
        if (refusal->cause() == Refusal::Cause::too_many && can_suggest_replay()) {
            report(Level::error, counter.name + " needs several passes on " + device_ +
                                     ", so it is not collected: add --replay-mode kernel");
        } else {
            leave_out(counter.name, refusal->what());
        }
        return false;
    }

    // Each counter joins the first part that has room for it.
    std::vector<Counters> split(const Counters& counters) const {
        std::vector<Counters> parts;
        for (const Counter* counter : counters) {
            const auto roomy = std::ranges::find_if(parts, [&](Counters part) {
                part.push_back(counter);
                return !refusal_of(part);
            });
            (roomy != parts.end() ? *roomy : parts.emplace_back()).push_back(counter);
        }
        return parts;
    }

    void accept(const Counters& counters) {
        for (const Counter* counter : counters) {
            const bool divides = counter->expression.find('/') != std::string::npos;
            if (!divides || instance_count(counter->shape) == 1) continue;
            report(Level::note, counter->name +
                                    " divides for each of its instances, and the results "
                                    "are added up; for a ratio of totals, use reduce(..., sum)");
        }
        const auto config = std::make_shared<const Config>(agent_.id, counters);
        passes_.configs.push_back(config);
        if (hardware_passes_ == Passes::one) return;
        passes_.needs_replay = passes_.configs.size() > 1 || takes_several_runs(*config);
    }

    bool takes_several_runs(const Config& config) const {
        try {
            const auto program = program_for(agent_.id, config.events(), use_, Passes::any);
            return program->setup != nullptr && program->setup->pass_count > 1;
        } catch (const Refusal&) {
            return true;
        }
    }

    void refuse(const Counters& counters, const std::vector<Counters>& parts) {
        std::string remedy = can_suggest_replay() ? "add --replay-mode kernel, or split them as"
                                                  : "sample them in separate runs, as";
        const char* const flag = use_ == Use::stream   ? " --spm "
                                 : use_ == Use::device ? " --pmc-fast "
                                                       : " --pmc ";
        for (const Counters& part : parts) remedy += flag + names_of(part);
        report(Level::error, names_of(counters) + " do not fit one pass on " + device_ +
                                 ", so they are not collected: " + remedy);
    }

    std::uint64_t to_ns(const records::SampleInterval& interval) const {
        using Unit = records::SampleInterval::Unit;
        if (interval.unit == Unit::ns) return interval.length;
        if (interval.unit == Unit::shader_cycles && agent_.clock_mhz != 0) {
            return interval.length * 1000 / agent_.clock_mhz;
        }
        const std::string clock = interval.unit == Unit::shader_cycles ? "shader" : "reference";
        throw Error("it reports no " + clock + " clock; use --spm-sample-interval-unit usec");
    }

    bool can_suggest_replay() const {
        return use_ == Use::dispatch && hardware_passes_ == Passes::one;
    }

    void leave_out(const std::string& name, const std::string& reason) {
        report(Level::warning, name + " is not collected on " + device_ + ": " + reason);
    }

    void report(Level level, std::string text) {
        passes_.problems.push_back({level, std::move(text)});
    }

    const records::Agent& agent_;
    const std::string device_;
    Use use_;
    const Passes hardware_passes_;
    std::set<std::string> seen_;
    AgentPasses passes_;
};

}  // namespace

AgentPasses plan_passes(const records::Agent& agent, const records::CounterRequest& request,
                        Counting counting) {
    Planner planner(agent, counting);
    if (request.prefers_samples) planner.prefer_samples();
    for (const records::CounterGroup& group : request.groups) {
        if (request.launches_per_group != 0) planner.forget_names();
        planner.add(group);
    }
    if (counting == Counting::replays) planner.order_for_replay();
    if (counting == Counting::streams) planner.choose_interval(request.interval);
    return planner.take();
}

records::Counter describe(const Counter& counter, AgentId agent) {
    records::Counter described{CounterId{counter.id}, agent,         counter.name,
                               counter.description,   counter.block, counter.expression,
                               counter.is_constant};
    for (const Dimension& dimension : counter.shape) {
        described.dimensions.push_back({number(dimension.axis), dimension.extent});
    }
    return described;
}

}  // namespace warpwave::counters::command
