#include <fmt/core.h>
#include <unistd.h>

#include <cmath>

#include "base/numbers.hpp"
#include "base/spelling.hpp"
#include "cli/common/output_options.hpp"
#include "cli/common/streams.hpp"
#include "cli/subcommands.hpp"
#include "export/comparison_text.hpp"
#include "export/json/answers.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using exports::printable;

using Outcome = exports::Gate::Outcome;

std::optional<double> read_threshold(const options::Values& given) {
    const std::optional<std::string> text = given.text("fail-above");
    if (!text) return std::nullopt;
    const auto [percent, length] = read_real_number(text->c_str());
    // Without the sign, 0.1 could be meant as 10%.
    if (length == 0 || text->substr(length) != "%" || !std::isfinite(percent) || percent < 0) {
        throw options::UsageError("--fail-above takes a percentage such as 10%, and not " +
                                  in_quotes(*text));
    }
    return percent;
}

analysis::Timeline open_side(const std::string& path, const options::Values& given) {
    analysis::Timeline timeline = analysis::open_timeline({path});
    apply_window(read_window(given), timeline);
    return timeline;
}

Outcome compare(const options::Values& given) {
    if (given.operands.size() != 2) {
        throw options::UsageError("give two traces, or two folders of them");
    }
    const std::optional<double> threshold_percent = read_threshold(given);
    check_window(read_window(given));
    const analysis::Timeline before = open_side(given.operands[0], given);
    const analysis::Timeline after = open_side(given.operands[1], given);
    const exports::Gate gate({given.operands[0], before}, {given.operands[1], after},
                             read_names_in_traces(given), threshold_percent);
    if (given.is_on("json")) {
        print_output(exports::json::text_of([&](exports::json::Writer& out) {
                         out.object([&] { exports::json::write_gate(out, gate); });
                     }) +
                     "\n");
    } else {
        print_output(fmt::format("A: {}\nB: {}\n{}", printable(given.operands[0]),
                                 printable(given.operands[1]),
                                 exports::comparison_text(gate, screen_of(STDOUT_FILENO))));
    }
    return gate.outcome();
}

const options::Table& diff_table() {
    static const options::Table table{
        .command = "warpwave diff",
        .usage = "[flags] A B",
        .purpose =
            "Compares the kernels and ranges of two traces, or of two folders of traces. The exit "
            "status is 1\nonly for a slowdown past --fail-above, and 2 for an error or an "
            "incomplete trace.",
        .groups = {{"Comparison",
                    {options::help_option(),
                     options::text(
                         "--fail-above", "PERCENT",
                         "Fail if B is slower by more than this, such as 10%, and than the noise"),
                     options::flag("--json", "Print every row, as JSON")}},
                   {"Time window", window_options()},
                   {"Names", names_in_traces()}},
        .operands = options::Operands::anywhere};
    return table;
}

int run_diff(const options::Values& given) {
    try {
        return number(compare(given));
    } catch (const options::UsageError&) {
        throw;
    } catch (const std::exception& error) {
        print_message(error.what());
        return number(Outcome::error);
    }
}

}  // namespace

const Subcommand diff_subcommand{diff_table, run_diff};

}  // namespace warpwave::cli
