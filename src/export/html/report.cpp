#include "export/html/report.hpp"

#include <cmath>

#include "base/error.hpp"
#include "export/html/hot_source.hpp"
#include "export/html/plots.hpp"
#include "export/html/tracks.hpp"
#include "export/json/answers.hpp"

namespace warpwave::exports::html {
namespace {

constexpr char page[] =
#include "export/html/report_page.inc"
    ;

// Bins of equal width on a logarithmic scale, from the shortest duration to the longest. They span
// a factor of two at least, so that what is alike looks alike.
std::vector<std::uint64_t> histogram_of(const analysis::Distribution& durations) {
    constexpr std::size_t bin_count = 24;
    std::vector<std::uint64_t> bins(bin_count);
    if (durations.count() == 0) return bins;
    const auto position = [](const auto& bucket) {
        return std::log(std::max(bucket.mean_ns(), 1.0));
    };
    const double first = position(durations.buckets().front());
    const double last = position(durations.buckets().back());
    const double width = std::max(last - first, std::log(2));
    for (const analysis::Distribution::Bucket& bucket : durations.buckets()) {
        const double share = std::max(0.5 + (position(bucket) - (first + last) / 2) / width, 0.0);
        bins[std::min(static_cast<std::size_t>(share * bin_count), bin_count - 1)] += bucket.count;
    }
    return bins;
}

void write_histograms(json::Writer& out, const analysis::Study& study, std::size_t most) {
    const auto& kernels = study.profile.rows_of(analysis::Domain::kernel_dispatch);
    out.list([&] {
        for (const analysis::Row& kernel :
             std::span(kernels).first(std::min(most, kernels.size()))) {
            out.list([&] {
                for (const std::uint64_t count : histogram_of(kernel.spread)) out.value(count);
            });
        }
    });
}

// Only strings have a '<', with which a name could end the script that holds the data.
std::string page_with(std::string_view data) {
    constexpr std::string_view opening = R"(<script id="data" type="application/json">)";
    const std::string_view empty = page;
    const std::size_t place = empty.find(opening) + opening.size();
    std::string filled(empty.substr(0, place));
    for (const char letter : data) letter == '<' ? filled += "\\u003c" : filled += letter;
    return filled.append(empty.substr(place));
}

}  // namespace

std::string report(const analysis::Timeline& timeline, const analysis::Naming& naming) {
    constexpr std::size_t most_bytes = 20'000'000;
    const analysis::Study study = analysis::study_of(timeline.sources, naming);
    Tracks tracks(study.start_ns(), study.end_ns());
    Plots plots(study.start_ns(), study.end_ns());
    for (const analysis::Source& source : timeline.sources) {
        tracks.add(source, naming);
        plots.add(source, naming);
    }
    for (json::Abridgement limits{1000, 2000}; limits.most_rows > 1;
         limits = {limits.most_rows / 2, limits.most_name_bytes / 2}) {
        std::string text = page_with(json::text_of([&](json::Writer& out) {
            out.object([&] {
                json::write_summary(out, study, timeline.remarks, limits);
                write_histograms(out.key("histograms"), study, limits.most_rows);
                write_hot_source(out.key("hot_functions"), study.profile.inspection.hot_spots,
                                 limits);
                out.key("timeline").object([&] {
                    tracks.write(out);
                    plots.write(out);
                });
            });
        }));
        if (text.size() < most_bytes) return text;
        tracks.shrink();
    }
    throw Error("the report would be over 20 MB: give fewer traces, or a time window");
}

}  // namespace warpwave::exports::html
