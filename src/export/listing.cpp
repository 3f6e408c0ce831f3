#include "export/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using records::ListedCounter;

// Each name takes as many columns as it needs, as a few are far longer than the rest.
std::string in_columns(const std::vector<std::string>& names) {
    constexpr std::size_t line_width = 100;
    constexpr std::size_t column_width = 24;
    std::string text;
    std::string line;
    for (const std::string& name : names) {
        const std::size_t start =
            line.empty() ? 0 : (line.size() / column_width + 1) * column_width;
        if (start > 0 && start + name.size() + 2 > line_width) {
            text += "  " + std::exchange(line, "") + "\n";
        } else {
            line.resize(start, ' ');
        }
        line += printable(name);
    }
    return text + "  " + line + "\n";
}

std::string intervals_of(const records::ListedAgent& listed) {
    const auto text = [](std::uint64_t ns) { return duration_text(static_cast<double>(ns)); };
    return fmt::format("{} to {}, and {} by default", text(listed.shortest_sample_ns),
                       text(listed.longest_sample_ns), text(listed.usual_sample_ns));
}

std::string_view flags_for(const ListedCounter& listed) {
    if (!listed.is_streamed) return "--pmc";
    return listed.is_counted ? "--pmc and --spm" : "--spm";
}

std::string dimensions_of(const records::Counter& counter) {
    std::string text;
    for (const auto& [axis, extent] : counter.dimensions) {
        text +=
            fmt::format("{}{}[0:{}]", text.empty() ? "" : " ", dimension_name(axis), extent - 1);
    }
    return text;
}

// Nothing if there is no value.
std::string field(std::string_view label, std::string_view value) {
    return value.empty() ? "" : labelled(label, value);
}

std::string describe(const records::ListedSampling& offer) {
    const bool is_time = offer.unit == records::SamplingUnit::microseconds;
    return fmt::format("{} by {}, every {} to {} {}{}, and {} by default",
                       records::name_of(offer.method), records::name_of(offer.unit),
                       offer.min_interval, offer.max_interval,
                       is_time ? "microseconds" : records::name_of(offer.unit),
                       offer.needs_power_of_two ? " (a power of two)" : "", offer.usual_interval);
}

std::string_view yes_or_no(bool is_so) { return is_so ? "yes" : "no"; }

}  // namespace

std::string dimension_name(std::uint32_t axis) {
    constexpr std::array axes{"NONE",  "XCC",          "AID", "SHADER_ENGINE",
                              "AGENT", "SHADER_ARRAY", "WGP", "INSTANCE"};
    return std::string("DIMENSION_") + axes[axis < axes.size() ? axis : 0];
}

std::string labelled(std::string_view label, std::string_view value, std::size_t label_width) {
    std::string one_line(value.substr(0, value.find_last_not_of(" \n") + 1));
    std::ranges::replace(one_line, '\n', ' ');
    return fmt::format("{:<{}}:\t{}\n", label, label_width, printable(one_line));
}

std::string counter_fields(const records::Counter& counter) {
    std::string text =
        labelled("Counter_Name", counter.name) + field("Description", counter.description);
    if (counter.is_constant) return text;
    return text + field("Block", counter.block) + field("Expression", counter.expression) +
           field("Dimensions", dimensions_of(counter));
}

std::string agent_heading(const records::Agent& agent) {
    const std::string product = agent.product == agent.name ? "" : ", " + agent.product;
    return fmt::format("Device {} (Agent {}): {}{}, {} compute units\n",
                       records::device_index(agent.id), number(agent.id) - 1, printable(agent.name),
                       printable(product), agent.compute_units);
}

std::string counter_names(const records::ListedAgent& listed) {
    std::string text = agent_heading(listed.agent);
    const auto add_section = [&](std::string_view title, const auto& belongs) {
        std::vector<std::string> names;
        for (const ListedCounter& each : listed.counters) {
            if (belongs(each)) names.push_back(each.counter.name);
        }
        if (!names.empty()) text += fmt::format("{}:\n{}", title, in_columns(names));
    };
    for (const std::string_view flags : {"--pmc and --spm", "--pmc", "--spm"}) {
        add_section(fmt::format("For {}", flags), [&](const ListedCounter& each) {
            return !each.counter.is_constant && flags_for(each) == flags;
        });
    }
    add_section("Constants", [](const ListedCounter& each) { return each.counter.is_constant; });
    if (listed.usual_sample_ns != 0) text += "Sample intervals: " + intervals_of(listed) + "\n";
    return text;
}

std::string counter_details(const records::ListedAgent& listed) {
    std::string text = fmt::format("GPU:{}\nName:{}\n", records::device_index(listed.agent.id),
                                   printable(listed.agent.name));
    if (listed.usual_sample_ns != 0) text += field("Sample_Intervals", intervals_of(listed)) + "\n";
    for (const ListedCounter& each : listed.counters) {
        text += counter_fields(each.counter);
        if (!each.counter.is_constant) text += field("Collected_With", flags_for(each));
        text += "\n";
    }
    return text;
}

std::string inspection_lines(const records::InspectionOffers& offers) {
    std::string text = offers.samplings.empty() ? "PC sampling: no\n" : "";
    for (const auto& offer : offers.samplings) text += "PC sampling: " + describe(offer) + "\n";
    return text + fmt::format("Thread trace: {}\nInstruction counts: {}\n",
                              yes_or_no(offers.has_thread_trace),
                              yes_or_no(offers.has_instruction_counts));
}

std::string inspection_details(const records::InspectionOffers& offers) {
    std::string text = field("Thread_Trace", yes_or_no(offers.has_thread_trace)) +
                       field("Instruction_Counts", yes_or_no(offers.has_instruction_counts));
    if (!offers.samplings.empty()) text += fmt::format("{:<20}:\n", "configs");
    for (const records::ListedSampling& offer : offers.samplings) {
        text += field("Method", records::name_of(offer.method)) +
                field("Unit", records::name_of(offer.unit)) +
                field("Min_Interval", std::to_string(offer.min_interval)) +
                field("Max_Interval", std::to_string(offer.max_interval)) +
                field("Default_Interval", std::to_string(offer.usual_interval)) +
                field("Flags", offer.needs_power_of_two ? "interval pow2" : "none") + "\n";
    }
    return offers.samplings.empty() ? text + "\n" : text;
}

}  // namespace warpwave::exports
