#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>

#include "export/hot_text.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using analysis::HotFunction;
using analysis::HotLine;
using analysis::HotSpots;
using analysis::Weight;
using Lines = std::span<const HotLine>;
using Choice = std::function<bool(const HotLine&)>;

// The lines of a function, file by file.
std::vector<Lines> by_file(const HotFunction& function) {
    std::vector<Lines> files;
    for (Lines rest = function.lines; !rest.empty(); rest = rest.subspan(files.back().size())) {
        const auto is_elsewhere = [&](const HotLine& line) {
            return line.source != rest[0].source;
        };
        files.emplace_back(rest.begin(), std::ranges::find_if(rest, is_elsewhere));
    }
    return files;
}

// Keeps the end, which tells paths apart.
std::string path_text(const std::string& path) {
    std::string text = printable(path);
    constexpr std::size_t width = hot_text_width - 32;
    if (text.size() <= width) return text;
    const std::size_t start = text.find('/', text.size() - width + 3);
    return start != std::string::npos ? "..." + text.substr(start) : shortened(text, width);
}

class Page {
  public:
    // `context` lines are shown on either side of a chosen one, and gaps up to `bridged` in full.
    struct Style {
        std::uint64_t context;
        std::uint64_t bridged;
        bool is_detailed;  // with counts, stalls and instructions, and with nothing cut
    };

    Page(const HotSpots& spots, const Style& style)
        : total_(spots.total), style_(style), count_width_(with_separators(total_).size()) {}

    void add_function(const HotFunction& function, const Choice& is_chosen) {
        const std::string name = printable(function.name);
        text_ += fmt::format("\n{}: {}\n",
                             style_.is_detailed ? name : shortened(name, hot_text_width - 8),
                             share_text(function.weight.count, total_));
        stall_width_ = 0;
        for (const HotLine& line : function.lines) {
            for (const auto& [reason, count] : line.weight.stalls) {
                stall_width_ = std::max(stall_width_, std::min(reason.size() + 5, widest_stall));
            }
        }
        for (const Lines lines : by_file(function)) {
            if (lines.front().source) {
                add_file(lines, is_chosen);
            } else if (style_.is_detailed) {
                add_row(&lines.front().weight, "", "(no line)");
                add_instructions(lines.front());
            }
        }
    }

    std::string take() { return std::move(text_); }

  private:
    void add_file(Lines lines, const Choice& is_chosen) {
        const analysis::SourceFile& source = *lines.front().source;
        const std::uint64_t context = source.text ? style_.context : 0;
        std::uint64_t shown = 0;  // the last line so far
        for (const HotLine& line : lines) {
            if (!is_chosen(line)) continue;
            if (shown == 0) {
                text_ += fmt::format(
                    "  {}{}\n",
                    style_.is_detailed ? printable(source.name) : path_text(source.name),
                    source.text ? "" : " (not in the trace)");
            }
            std::uint64_t first = line.number > context ? line.number - context : 1;
            const bool is_near = first <= shown + 1 + style_.bridged;
            if (shown > 0 && source.text && is_near) first = shown + 1;
            if (shown > 0 && source.text && !is_near) add_row(nullptr, "...", "");
            shown = std::max<std::uint64_t>(line.number,
                                            std::min(line.number + context, source.lines.size()));
            for (std::uint64_t number = first; number <= shown; ++number) add_line(lines, number);
        }
    }

    void add_line(Lines lines, std::uint64_t number) {
        const auto hot = std::ranges::lower_bound(lines, number, {}, &HotLine::number);
        const bool is_hot = hot != lines.end() && hot->number == number;
        add_row(is_hot ? &hot->weight : nullptr, std::to_string(number),
                printable_source(lines.front().source->line(static_cast<std::uint32_t>(number))));
        if (is_hot && style_.is_detailed) add_instructions(*hot);
    }

    // They have no share, so that those of the lines stand out.
    void add_instructions(const HotLine& line) {
        for (const analysis::HotInstruction& instruction : line.instructions) {
            add_row("", &instruction.weight, "",
                    fmt::format("    | {:<7} {}", offset_text(instruction),
                                printable(instruction.text)));
        }
    }

    void add_row(const Weight* weight, std::string_view number, std::string_view text) {
        add_row(weight != nullptr ? share_text(weight->count, total_) : "", weight, number, text);
    }

    void add_row(std::string_view share, const Weight* weight, std::string_view number,
                 std::string_view text) {
        const bool has_weight = weight != nullptr;
        std::string row = fmt::format("  {:>6}", share);
        if (style_.is_detailed) {
            row += fmt::format("  {:>{}}", has_weight ? with_separators(weight->count) : "",
                               count_width_);
        }
        if (style_.is_detailed && stall_width_ > 0) {
            row += fmt::format("  {:<{}}", has_weight ? stall_text(*weight, widest_stall) : "",
                               stall_width_);
        }
        row += fmt::format(" {:>6}  {}", number, text);
        if (!style_.is_detailed) row = shortened(row, hot_text_width);
        text_ += without_trailing_blanks(row) + "\n";
    }

    static constexpr std::size_t widest_stall = 32;

    const std::uint64_t total_;
    const Style style_;
    const std::size_t count_width_;
    std::size_t stall_width_ = 0;
    std::string text_;
};

// The heaviest few of those that matter, and whose text the trace has.
std::vector<const HotLine*> lines_to_show(const HotFunction& function, std::uint64_t total) {
    constexpr std::size_t most_lines = 4;
    const std::uint64_t least = std::max(function.weight.count / 50, total / 200);
    std::vector<const HotLine*> lines;
    for (const HotLine& line : function.lines) {
        if (line.source && line.source->text && line.weight.count >= least) lines.push_back(&line);
    }
    std::ranges::stable_sort(lines, std::greater(),
                             [](const HotLine* line) { return line->weight.count; });
    lines.resize(std::min(lines.size(), most_lines));
    return lines;
}

}  // namespace

std::string source_excerpts(const HotSpots& spots) {
    constexpr std::size_t most_functions = 3;
    Page page(spots, {.context = 2, .bridged = 1, .is_detailed = false});
    std::size_t function_count = 0;
    for (const HotFunction& function : spots.functions) {
        const std::vector<const HotLine*> lines = lines_to_show(function, spots.total);
        if (lines.empty()) continue;
        page.add_function(
            function, [&](const HotLine& line) { return std::ranges::count(lines, &line) > 0; });
        if (++function_count == most_functions) break;
    }
    return page.take();
}

std::string annotated_functions(const HotSpots& spots, const NamePattern& pattern) {
    Page page(spots, {.context = 3, .bridged = 40, .is_detailed = true});
    for (const HotFunction& function : spots.functions) {
        if (!pattern.is_found_in(function.name)) continue;
        page.add_function(function, [](const HotLine& /*line*/) { return true; });
    }
    return page.take();
}

}  // namespace warpwave::exports
