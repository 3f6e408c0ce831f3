// From --start, --end and the marker flags to the window of each source.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "cli/common/window.hpp"
#include "export/text.hpp"
#include "options/words.hpp"

namespace warpwave::cli {
namespace {

using analysis::Timeline;
using analysis::Window;

struct Span {
    std::uint64_t start_ns = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t end_ns = 0;

    void take_in(const Span& other) {
        *this = {std::min(start_ns, other.start_ns), std::max(end_ns, other.end_ns)};
    }
};

Span span_of(const Timeline& timeline) {
    Span span;
    for (const analysis::Source& source : timeline.sources)
        span.take_in({source.start_ns(), source.end_ns()});
    return span;
}

using options::unit_length_ns;

// A timestamp, or else a share or a length of time from the span's start or, if negative, its end.
std::uint64_t moment_of(std::string_view flag, std::string_view text, const Span& span) {
    const char* const last = text.data() + text.size();
    std::uint64_t timestamp_ns = 0;
    const auto as_integer = std::from_chars(text.data(), last, timestamp_ns);
    if (as_integer.ec == std::errc() && as_integer.ptr == last) return timestamp_ns;

    double amount = 0;
    const auto as_real = std::from_chars(text.data(), last, amount);
    std::string_view unit(as_real.ptr, last);
    if (unit.starts_with(' ')) unit.remove_prefix(1);
    const bool is_valid = unit == "%" ? std::abs(amount) <= 100 : unit_length_ns(unit) > 0;
    if (as_real.ec != std::errc() || !std::isfinite(amount) || !is_valid) {
        throw Error(
            fmt::format("{}: {} is no time; give a timestamp in ns, a share of the run up to 100%, "
                        "or an offset in ns, us, ms, s, min or h, such as 1.5s",
                        flag, in_quotes(text)));
    }
    const long double length_ns =
        unit == "%" ? (span.end_ns - span.start_ns) / 100.0L : unit_length_ns(unit);
    const std::uint64_t from_ns = std::signbit(amount) ? span.end_ns : span.start_ns;
    return static_cast<std::uint64_t>(
        std::clamp<long double>(from_ns + std::round(amount * length_ns), 0, Window().end_ns));
}

// The nearest in spelling, then those that contain it, or else any.
std::string names_near(const std::string& wanted, const Timeline& timeline) {
    std::set<std::string_view> known;
    for (const analysis::Source& source : timeline.sources) {
        source.for_each_event([&](const records::Marker& marker) {
            known.insert(source.catalog().text(marker.text));
        });
    }
    if (known.empty()) return "there are none at all; they are recorded with --marker-trace";
    const std::vector<std::string_view> all(known.begin(), known.end());
    std::vector<std::string_view> near;
    const std::string_view nearest = nearest_name(wanted, all);
    if (!nearest.empty()) near.push_back(nearest);
    std::ranges::copy_if(all, std::back_inserter(near), [&](std::string_view name) {
        return name != nearest && name.find(wanted) != std::string_view::npos;
    });
    constexpr std::size_t most_names = 5;
    const std::vector<std::string_view>& shown = near.empty() ? all : near;
    std::string text = near.empty() ? "there are " : "near it are ";
    for (std::size_t index = 0; index < std::min(shown.size(), most_names); ++index) {
        text += (index > 0 ? ", " : "") + exports::printable(in_quotes(shown[index]));
    }
    if (shown.size() <= most_names) return text;
    return text + fmt::format(" and {} more", exports::with_separators(shown.size() - most_names));
}

std::optional<Span> find_once(const std::string& name, const analysis::Source& source) {
    Span all;
    std::uint64_t count = 0;
    source.for_each_event([&](const records::Marker& marker) {
        if (source.catalog().text(marker.text) != name) return;
        all.take_in({marker.call.start_ns, marker.call.end_ns});
        ++count;
    });
    if (count <= 1) return count == 1 ? std::optional(all) : std::nullopt;
    throw Error(fmt::format(
        "the marker {} occurs {} times in {}, and a window needs one that occurs once; for all of "
        "them, give --start {} --end {}",
        in_quotes(name), exports::with_separators(count), exports::printable(source.label),
        all.start_ns, all.end_ns));
}

// Where it is in each source. One that lacks it gets the span of all the others'.
std::vector<Span> find_marker(const std::string& name, Timeline& timeline) {
    std::vector<std::optional<Span>> found;
    Span everywhere;
    for (const analysis::Source& source : timeline.sources) {
        if (const auto span = found.emplace_back(find_once(name, source)))
            everywhere.take_in(*span);
    }
    const std::size_t lacking = std::ranges::count_if(found, std::logical_not());
    if (lacking == found.size()) {
        throw Error(
            fmt::format("no marker is named {}: {}", in_quotes(name), names_near(name, timeline)));
    }
    if (lacking > 0) {
        timeline.remarks.push_back(
            fmt::format("the marker {} is missing in {} of {} processes, which are cut at the "
                        "others' earliest and latest times for it",
                        in_quotes(name), lacking, found.size()));
    }
    std::vector<Span> spans;
    spans.reserve(found.size());
    for (const std::optional<Span>& span : found) spans.push_back(span.value_or(everywhere));
    return spans;
}

std::vector<Window> windows_of(const WindowFlags& flags, Timeline& timeline, const Span& span) {
    Window common{.keeps_overlapping = flags.keeps_overlapping};
    if (flags.start) common.start_ns = moment_of("--start", *flags.start, span);
    if (flags.end) common.end_ns = moment_of("--end", *flags.end, span);
    std::vector<Window> windows(timeline.sources.size(), common);
    const auto cut_at = [&](const std::optional<std::string>& name, bool is_start, bool is_end) {
        if (!name) return;
        const std::vector<Span> markers = find_marker(*name, timeline);
        for (std::size_t index = 0; index < windows.size(); ++index) {
            if (is_start) windows[index].start_ns = markers[index].start_ns;
            if (is_end) windows[index].end_ns = markers[index].end_ns;
        }
    };
    cut_at(flags.start_marker, true, false);
    cut_at(flags.end_marker, false, true);
    cut_at(flags.marker, true, true);
    return windows;
}

void check_placement(const Span& cut, const Span& span) {
    if (cut.start_ns > span.end_ns || cut.end_ns < span.start_ns) {
        throw Error(fmt::format(
            "the window is outside the run, which lasts {}, from the timestamp {} to {}; an offset "
            "from its start needs a unit, as in 1.5s",
            exports::duration_text(static_cast<double>(span.end_ns - span.start_ns)), span.start_ns,
            span.end_ns));
    }
    if (cut.start_ns > cut.end_ns) {
        throw Error(fmt::format("the window ends, at the timestamp {}, before it starts, at {}",
                                cut.end_ns, cut.start_ns));
    }
}

std::string describe(const Span& cut, const Span& span) {
    const auto offset = [&](std::uint64_t time_ns) {
        return exports::duration_text(static_cast<double>(time_ns - span.start_ns));
    };
    const std::uint64_t start_ns = std::max(cut.start_ns, span.start_ns);
    const std::uint64_t end_ns = std::min(cut.end_ns, span.end_ns);
    return fmt::format("the window is {} to {} of {} (timestamps {} to {})", offset(start_ns),
                       offset(end_ns), offset(span.end_ns), start_ns, end_ns);
}

}  // namespace

void check_window(const WindowFlags& flags) {
    if (flags.start) moment_of("--start", *flags.start, {0, 0});
    if (flags.end) moment_of("--end", *flags.end, {0, 0});
    if (flags.start && flags.start_marker) throw Error("give --start or --start-marker, not both");
    if (flags.end && flags.end_marker) throw Error("give --end or --end-marker, not both");
    if (flags.marker && (flags.start || flags.end || flags.start_marker || flags.end_marker)) {
        throw Error("--marker sets both ends of the window, so it takes no other start or end");
    }
}

void apply_window(const WindowFlags& flags, Timeline& timeline) {
    if (!flags.is_given()) return;
    check_window(flags);
    for (analysis::Source& source : timeline.sources) source.window = {};
    const Span span = span_of(timeline);
    const std::vector<Window> windows = windows_of(flags, timeline, span);
    Span cut;
    for (std::size_t index = 0; index < windows.size(); ++index) {
        timeline.sources[index].window = windows[index];
        cut.take_in({windows[index].start_ns, windows[index].end_ns});
    }
    if (flags.marker && std::ranges::all_of(windows, [](const Window& window) {
            return window.start_ns == window.end_ns;
        })) {
        throw Error(
            fmt::format("{} is a mark and no range; give it to --start-marker or --end-marker",
                        in_quotes(*flags.marker)));
    }
    check_placement(cut, span);
    timeline.remarks.push_back(describe(cut, span));
}

}  // namespace warpwave::cli
