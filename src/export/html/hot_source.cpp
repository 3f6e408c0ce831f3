#include "export/html/hot_source.hpp"

#include <algorithm>

#include "export/hot_text.hpp"
#include "export/text.hpp"

namespace warpwave::exports::html {
namespace {

using analysis::HotLine;

// The heaviest of them, in their own order.
template <typename Item>
std::vector<const Item*> hottest(const std::vector<Item>& items, std::size_t most) {
    std::vector<const Item*> kept;
    kept.reserve(items.size());
    for (const Item& item : items) kept.push_back(&item);
    std::ranges::stable_sort(kept, std::greater(),
                             [](const Item* item) { return item->weight.count; });
    kept.resize(std::min(kept.size(), most));
    std::ranges::sort(kept);
    return kept;
}

class FunctionWriter {
  public:
    FunctionWriter(json::Writer& out, const json::Abridgement& limits)
        : out_(out), limits_(limits) {}

    void write_lines(const analysis::HotFunction& function) {
        constexpr std::uint32_t context = 2;
        const std::vector<const HotLine*> lines = hottest(function.lines, limits_.most_rows / 10);
        for (std::size_t index = 0; index < lines.size(); ++index) {
            const HotLine& line = *lines[index];
            const auto neighbour = [&](std::size_t at, std::uint32_t otherwise) {
                return at < lines.size() && lines[at]->source == line.source ? lines[at]->number
                                                                             : otherwise;
            };
            const std::uint32_t previous = neighbour(index - 1, 0);
            const std::uint32_t first = std::max(previous > 0 ? previous + context + 1 : 1,
                                                 line.number - std::min(line.number, context));
            write_plain(line, first, line.number);
            out_.object([&] { write_hot(line); });
            write_plain(line, line.number + 1,
                        std::min(line.number + context + 1, neighbour(index + 1, ~0U)));
        }
    }

  private:
    std::string cut(std::string_view text) const {
        return shortened(printable_source(text),
                         std::min<std::size_t>(limits_.most_name_bytes, 200));
    }

    void write_place(const analysis::SourceFile& source, std::uint32_t number) {
        out_.field("file", cut(source.name))
            .field("number", number)
            .field("text", cut(source.line(number)));
    }

    void write_plain(const HotLine& near, std::uint32_t first, std::uint32_t end) {
        if (near.source == nullptr) return;
        for (std::uint32_t number = first; number < end && number <= near.source->lines.size();
             ++number) {
            out_.object([&] { write_place(*near.source, number); });
        }
    }

    void write_hot(const HotLine& line) {
        constexpr std::size_t stall_width = 60;
        if (line.source != nullptr) write_place(*line.source, line.number);
        out_.field("weight", line.weight.count)
            .field("stalls", stall_text(line.weight, stall_width));
        const auto instructions = hottest(line.instructions, line.source != nullptr ? 12 : 60);
        out_.key("instructions").objects(instructions, [&](const analysis::HotInstruction* each) {
            out_.field("offset", offset_text(*each)).field("text", cut(each->text));
            out_.field("weight", each->weight.count);
        });
    }

    json::Writer& out_;
    const json::Abridgement& limits_;
};

}  // namespace

void write_hot_source(json::Writer& out, const std::vector<analysis::HotSpots>& all,
                      const json::Abridgement& limits) {
    constexpr std::size_t most_functions = 12;
    out.list([&] {
        for (const analysis::HotSpots& spots :
             std::span(all).first(std::min<std::size_t>(all.size(), 4))) {
            for (const analysis::HotFunction* function : hottest(spots.functions, most_functions)) {
                out.object([&] {
                    out.field("name", shortened(function->name, limits.most_name_bytes));
                    out.field("unit", std::string_view(spots.sampling ? "samples" : "executions"));
                    out.field("weight", function->weight.count).field("total", spots.total);
                    out.key("lines").list(
                        [&] { FunctionWriter(out, limits).write_lines(*function); });
                });
            }
        }
    });
}

}  // namespace warpwave::exports::html
