#include "export/html/plots.hpp"

#include "analysis/memory_use.hpp"
#include "export/text.hpp"
#include "trace/readings.hpp"

namespace warpwave::exports::html {
namespace {

struct Moment {
    AgentId agent;
    std::uint64_t time_ns;
};

Moment moment_of(const records::CounterSample& sample) { return {sample.agent, sample.start_ns}; }

Moment moment_of(const records::CountedDispatch& counted) {
    return {counted.launch.agent, counted.launch.work.start_ns};
}

}  // namespace

Plots::Plots(std::uint64_t start_ns, std::uint64_t end_ns)
    : start_ns_(start_ns), interval_ns_((end_ns - start_ns) / 2000 + 1) {}

Plots::Plot* Plots::plot_of(const std::string& label, bool is_memory) {
    constexpr std::size_t most_plots = 32;
    const std::pair key(process_count_, shortened(label, 200));
    if (plots_.size() < most_plots || plots_.contains(key)) {
        return &plots_.try_emplace(key, Plot{is_memory}).first->second;
    }
    has_left_some_out_ = true;
    return nullptr;
}

void Plots::add(Plot* plot, std::uint64_t time_ns, double value) {
    if (plot == nullptr || time_ns < start_ns_) return;
    const auto [place, is_new] = plot->intervals.try_emplace(
        (time_ns - start_ns_) / interval_ns_, Interval{time_ns, time_ns, value, value});
    if (is_new) return;
    has_merged_points_ = true;
    Interval& known = place->second;
    known = {std::min(known.first_ns, time_ns), std::max(known.last_ns, time_ns),
             std::max(known.highest, value), time_ns >= known.last_ns ? value : known.last};
}

void Plots::add_memory(const analysis::Source& source, analysis::Names& names) {
    analysis::MemoryUse memory(source);
    const auto plot = [&](AgentId agent, std::uint64_t time_ns) {
        if (agent <= AgentId::host) return;
        add(plot_of(names.agent(agent) + ": memory", true), time_ns,
            static_cast<double>(memory.bytes(agent)));
    };
    for (const auto& [id, agent] : source.catalog().agents) {
        if (memory.bytes(id) > 0) plot(id, start_ns_);
    }
    analysis::for_each_allocation(
        source, [&](const auto& event) { plot(memory.add(event), event.start_ns); });
}

void Plots::add_counters(const analysis::Source& source, analysis::Names& names) {
    trace::ReadingJoiner readings;
    source.for_each_event([&](const trace::PartOfReading auto& event) {
        const std::optional<trace::Reading> reading = readings.add(event);
        if (!reading) return;
        const Moment at =
            std::visit([](const auto& each) { return moment_of(each); }, reading->subject);
        reading->for_each_total([&](CounterId counter, double total) {
            const std::string& name = source.catalog().counter(at.agent, counter).name;
            add(plot_of(names.agent(at.agent) + ": " + name, false), at.time_ns, total);
        });
    });
}

void Plots::add(const analysis::Source& source, const analysis::Naming& naming) {
    analysis::Names names(source.catalog(), naming);
    add_memory(source, names);
    add_counters(source, names);
    ++process_count_;
}

void Plots::write(json::Writer& out) const {
    out.field("lacks_plots", has_left_some_out_);
    out.field("plot_resolution_ns", has_merged_points_ ? interval_ns_ : 0);
    out.key("plots").objects(plots_, [&](const auto& entry) {
        out.field("process", entry.first.first).field("label", entry.first.second);
        out.field("is_memory", entry.second.is_memory);
        out.key("points").list([&] {
            for (const auto& [index, interval] : entry.second.intervals) {
                out.value(interval.first_ns - start_ns_);
                out.value(interval.highest);
                if (interval.last == interval.highest) continue;
                out.value(interval.last_ns - start_ns_);
                out.value(interval.last);
            }
        });
    });
}

}  // namespace warpwave::exports::html
