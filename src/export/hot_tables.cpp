#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/file.hpp"
#include "export/hot_text.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using analysis::HotFunction;
using analysis::HotInstruction;
using analysis::HotLine;
using analysis::HotSpots;
using analysis::Weight;

constexpr std::size_t most_rows = 10;
constexpr std::size_t place_width = 24;
constexpr std::size_t function_width = 24;
constexpr std::size_t stall_width = 24;

// "void ns::scale<float>(float*)" becomes "ns::scale", or "scale" if that is too long.
std::string brief_name(const std::string& full, std::size_t width = function_width) {
    std::string name = printable(full);
    if (name.starts_with("(in ")) return shortened(name, width);
    std::string plain;
    int depth = 0;
    for (const char letter : name) {
        if (letter == '<' || letter == '(' || letter == '{') ++depth;
        if (depth == 0) plain += letter;
        if (depth > 0 && (letter == '>' || letter == ')' || letter == '}')) --depth;
    }
    if (plain.ends_with(" const")) plain.erase(plain.rfind(' '));
    plain.erase(0, plain.rfind(' ') + 1);
    while (plain.find("::") != std::string::npos &&
           (plain.size() > width || plain.starts_with("::"))) {
        plain.erase(0, plain.find("::") + 2);
    }
    return shortened(plain.empty() ? name : plain, width);
}

std::string place_of(const HotLine& line) {
    if (!line.source) return "(no line)";
    const std::string& path = line.source->name;
    const std::string number = fmt::format(":{}", line.number);
    return shortened(printable(file_name(path)), place_width - number.size()) + number;
}

// Of a function, a line or an instruction.
struct HotRow {
    const Weight* weight;
    const HotFunction* function;
    const HotLine* line = nullptr;
    const HotInstruction* instruction = nullptr;
};

using Cells = std::array<std::string, 6>;  // share, count, two names, stall, text

// Each column is as wide as it must be. The last gets what is left, or else a line of its own.
std::string lay_out(const std::vector<Cells>& table) {
    std::array<std::size_t, 6> widths{};
    for (const Cells& cells : table) {
        for (std::size_t index = 0; index < cells.size(); ++index) {
            widths[index] = std::max(widths[index], width_of(cells[index]));
        }
    }
    constexpr std::size_t least_text_width = 30;
    std::string text;
    for (const Cells& cells : table) {
        std::string line = fmt::format("  {:>6} {:>{}}", cells[0], cells[1], widths[1] + 1);
        const std::size_t indent = line.size() + 2;
        for (std::size_t index = 2; index < 5; ++index) {
            if (widths[index] == 0) continue;
            line += "  " + cells[index] + std::string(widths[index] - width_of(cells[index]), ' ');
        }
        if (width_of(line) + 2 + std::min(widths[5], least_text_width) > hot_text_width) {
            text += without_trailing_blanks(line) + "\n";
            if (cells[5].empty() || &cells == &table.front()) continue;
            line.assign(indent, ' ');
        }
        line += "  " + shortened(cells[5], hot_text_width - width_of(line) - 2);
        text += without_trailing_blanks(line) + "\n";
    }
    return text;
}

Cells cells_of(const HotRow& row, std::uint64_t total) {
    Cells cells{share_text(row.weight->count, total), with_separators(row.weight->count)};
    cells[4] = stall_text(*row.weight, stall_width);
    if (row.line == nullptr) {
        cells[2] = brief_name(row.function->name, 2 * function_width);
        return cells;
    }
    if (row.instruction != nullptr) {
        cells[2] = brief_name(row.function->name);
        cells[3] = offset_text(*row.instruction);
        cells[5] = printable(row.instruction->text);
        return cells;
    }
    cells[2] = place_of(*row.line);
    cells[3] = brief_name(row.function->name);
    if (row.line->source) {
        cells[5] = printable_source(row.line->source->line(row.line->number));
        cells[5].erase(0, cells[5].find_first_not_of(' '));
    }
    return cells;
}

std::string table(std::string_view title, Cells heading, std::vector<HotRow> rows,
                  const HotSpots& spots) {
    std::ranges::stable_sort(rows, std::greater(),
                             [](const HotRow& row) { return row.weight->count; });
    const std::size_t shown = rows.size() <= most_rows ? rows.size() : most_rows - 1;
    std::vector<Cells> cells{std::move(heading)};
    std::uint64_t rest = 0;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        if (index < shown) cells.push_back(cells_of(rows[index], spots.total));
        if (index >= shown) rest += rows[index].weight->count;
    }
    for (const std::size_t column : {4, 5}) {
        const auto is_empty = [&](const Cells& row) { return row[column].empty(); };
        if (std::all_of(cells.begin() + 1, cells.end(), is_empty)) cells.front()[column].clear();
    }
    if (shown < rows.size()) {
        cells.push_back({share_text(rest, spots.total), with_separators(rest),
                         fmt::format("({} more)", with_separators(rows.size() - shown))});
    }
    return fmt::format("\n{}\n{}", title, lay_out(cells));
}

}  // namespace

std::string share_text(std::uint64_t part, std::uint64_t whole) {
    const double percent =
        100 * static_cast<double>(part) / static_cast<double>(std::max(whole, part));
    return percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}

std::string stall_text(const Weight& weight, std::size_t width) {
    const auto main =
        std::ranges::max_element(weight.stalls, {}, [](const auto& stall) { return stall.second; });
    if (main == weight.stalls.end()) return "";
    const std::string share =
        fmt::format(" {:.0f}%", 100 * static_cast<double>(main->second) /
                                    static_cast<double>(std::max(weight.count, main->second)));
    return shortened(printable(main->first), width - share.size()) + share;
}

std::string offset_text(const HotInstruction& instruction) {
    if (instruction.object == CodeObjectId::none) return "";
    if (instruction.format == records::Code::Format::listed)
        return fmt::format("#{}", instruction.offset);
    return fmt::format("+{:#x}", instruction.offset);
}

std::string hot_tables(const HotSpots& spots) {
    std::vector<HotRow> functions;
    std::vector<HotRow> lines;
    std::vector<HotRow> instructions;  // those without a line
    std::uint64_t with_lines = 0;
    for (const HotFunction& function : spots.functions) {
        functions.push_back({&function.weight, &function});
        for (const HotLine& line : function.lines) {
            lines.push_back({&line.weight, &function, &line});
            if (line.source) with_lines += line.weight.count;
            if (line.source) continue;
            for (const HotInstruction& instruction : line.instructions) {
                instructions.push_back({&instruction.weight, &function, &line, &instruction});
            }
        }
    }
    const std::string unit = spots.sampling ? "Samples" : "Executions";
    std::string text;
    if (with_lines > 0) {
        text += table("Hot lines", {"Share", unit, "Line", "Function", "Main stall", "Source"},
                      std::move(lines), spots);
    } else if (functions.size() > 1) {
        text += table("Hot functions", {"Share", unit, "Function", "", "Main stall"},
                      std::move(functions), spots);
    }
    if (with_lines < spots.total - with_lines) {
        text += table(with_lines > 0 ? "Hot instructions that have no line" : "Hot instructions",
                      {"Share", unit, "Function", "Offset", "Main stall", "Instruction"},
                      std::move(instructions), spots);
    }
    return text;
}

}  // namespace warpwave::exports
