#include "export/completeness.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>

#include "base/kernel_names.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using records::EventKind;
using records::LossCause;
using Level = records::Notice::Level;
using Reason = records::Ending::Reason;
using Sentences = std::vector<std::string>;

std::string_view explain(const records::Loss& loss) {
    const bool is_range = loss.kind == EventKind::marker || loss.kind == EventKind::api_call;
    const bool is_probe = loss.kind == EventKind::probed_dispatch;
    switch (loss.cause) {
        case LossCause::collector_stalled:
            return "warpwave kept the program waiting for longer than --max-stall";
        case LossCause::unfinished:
            return is_range ? "still open when the thread or process ended"
                            : "the process ended before the device had reported back";
        case LossCause::dropped_by_runtime:
            return loss.kind == EventKind::pc_sample
                       ? "the device or its runtime dropped them; try a longer "
                         "--pc-sampling-interval"
                       : "the runtime gave no record";
        case LossCause::write_failed:
            return "the trace could not be written";
        case LossCause::not_counted:
            return is_probe ? "the kernel ran, but its instructions could not be followed"
                            : "the kernel ran, but could not be counted";
        case LossCause::not_replayed:
            return "the kernel could not be replayed; --replay-mode application needs no replay";
        case LossCause::in_graph:
            return is_probe ? "the instructions of a graph or command buffer cannot be followed"
                            : "the kernels of a graph or command buffer cannot be counted";
        case LossCause::collector_gone:
            return "the stream was full, and its warpwave had been killed";
        case LossCause::overwritten:
            return "the flight recorder keeps only the latest";
        case LossCause::unaccounted:
            return "the process handed them over, but they were not in its stream";
        case LossCause::damaged:
            return "their part of the file is damaged";
    }
    return "cause unknown to this version";
}

std::string count_of_kind(std::uint64_t count, EventKind kind) {
    if (count != 1) return fmt::format("{} {} were", with_separators(count), plural_of(kind));
    const bool is_known = number(kind) < records::event_kind_count;
    return fmt::format("1 {} was", is_known ? schema_of(kind).singular : "record");
}

bool ends_as(const trace::Catalog& catalog, Reason reason) {
    return catalog.ending && catalog.ending->reason == reason;
}

// A trace of a process that goes on must end in the middle of something.
bool is_by_design(const records::Loss& loss, const trace::Catalog& catalog) {
    if (loss.cause != LossCause::unfinished) return loss.cause == LossCause::overwritten;
    const bool is_of_host = loss.kind == EventKind::api_call || loss.kind == EventKind::marker;
    return ends_as(catalog, Reason::snapshot) || (is_of_host && ends_as(catalog, Reason::detached));
}

std::string describe(const records::Loss& loss, const trace::Catalog& catalog) {
    const std::string subject = count_of_kind(loss.count, loss.kind);
    if (loss.cause == LossCause::overwritten)
        return subject + " overwritten by the flight recorder";
    if (is_by_design(loss, catalog)) return subject + " still under way when the trace was saved";
    if (loss.cause == LossCause::unfinished && ends_as(catalog, Reason::detached)) {
        return subject + " lost: the device had not reported back when the recording ended";
    }
    return fmt::format("{} lost: {}", subject, explain(loss));
}

std::vector<std::string> notices(const trace::Catalog& catalog, Level level) {
    std::vector<std::string> texts;
    for (const records::Notice& notice : catalog.notices) {
        if (notice.level == level) texts.push_back(printable(notice.text));
    }
    return texts;
}

// The first few, and how many more there are.
std::string listed(Sentences items) {
    constexpr std::size_t most_items = 6;
    if (items.size() > most_items) {
        items[most_items - 1] = fmt::format("and {} more", items.size() - (most_items - 1));
        items.resize(most_items);
    }
    return fmt::format("{}", fmt::join(items, ", "));
}

void add_work_in_progress(const trace::Catalog& catalog, Sentences& sentences) {
    const std::uint64_t end_ns = catalog.ending ? catalog.ending->end_ns : 0;
    const auto age = [end_ns](std::uint64_t start_ns) {
        return duration_text(static_cast<double>(end_ns - std::min(start_ns, end_ns)));
    };
    Sentences calls;
    for (const records::InProgress::Call& call : catalog.in_progress.calls) {
        calls.push_back(fmt::format("{} (thread {}, for {})",
                                    printable(catalog.operation_name(call.api, call.operation)),
                                    number(call.thread), age(call.start_ns)));
    }
    if (!calls.empty()) sentences.push_back("calls in progress at the end: " + listed(calls));

    Sentences kernels;
    for (const auto& [kernel, text, count, first_ns] : catalog.in_progress.launches) {
        const std::string& name =
            text != TextId::none ? catalog.text(text) : catalog.kernel(kernel).name;
        kernels.push_back(
            fmt::format("{} ({} launch{}, for {})", shortened(printable(demangled(name)), 80),
                        with_separators(count), count == 1 ? "" : "es", age(first_ns)));
    }
    if (kernels.empty()) return;
    sentences.push_back("kernels in progress at the end, oldest first: " + listed(kernels));
}

std::optional<std::string> abrupt_ending(const trace::Catalog& catalog) {
    if (!catalog.ending) return std::nullopt;
    const records::Ending& ending = *catalog.ending;
    if (ending.reason == Reason::killed) {
        return fmt::format("the trace is incomplete: the process was killed by signal {} ({})",
                           ending.code, strsignal(static_cast<int>(ending.code)));
    }
    if (!ending.is_abrupt) return std::nullopt;
    return fmt::format(
        "the trace is incomplete: the process ended without its exit handlers, by {}",
        ending.reason == Reason::exited ? "_exit or exec" : "a signal, _exit or exec");
}

void add_balances(const trace::Catalog& catalog, std::map<EventKind, Balance>& sums) {
    if (!catalog.accounts) return;
    for (const auto& [kind, submitted, recorded] : catalog.accounts->kinds) {
        sums[kind].kind = kind;
        sums[kind].submitted += submitted;
        sums[kind].recorded += recorded;
    }
    for (const auto& [kind, cause, count] : catalog.losses) {
        sums[kind].kind = kind;
        (cause == LossCause::unfinished ? sums[kind].unfinished : sums[kind].dropped) += count;
    }
}

}  // namespace

std::string_view plural_of(EventKind kind) {
    return number(kind) < records::event_kind_count ? schema_of(kind).plural : "records";
}

std::vector<Balance> balances(const trace::Catalog& catalog) {
    std::map<EventKind, Balance> sums;
    add_balances(catalog, sums);
    std::vector<Balance> list;
    list.reserve(sums.size());
    for (const auto& [kind, balance] : sums) list.push_back(balance);
    return list;
}

std::string completeness(const std::vector<const trace::Catalog*>& catalogs) {
    std::map<EventKind, Balance> sums;
    for (const trace::Catalog* catalog : catalogs) {
        if (!catalog->accounts)
            return "Completeness: unknown, as a trace does not say what was submitted";
        add_balances(*catalog, sums);
    }
    Sentences terms;
    for (const auto& [kind, sum] : sums) {
        terms.push_back(fmt::format("{} {} {} {} + {} + {}", plural_of(kind),
                                    with_separators(sum.submitted),
                                    sum.holds() ? "=" : "!=", with_separators(sum.recorded),
                                    with_separators(sum.dropped), with_separators(sum.unfinished)));
    }
    if (terms.empty()) terms.emplace_back("nothing was submitted");
    return fmt::format("Completeness (submitted = recorded + dropped + unfinished): {}",
                       fmt::join(terms, "; "));
}

std::string completeness(const trace::Catalog& catalog) {
    return completeness(std::vector{&catalog});
}

Sentences losses(const trace::Catalog& catalog) {
    Sentences sentences = errors(catalog);
    for (std::string& text : notices(catalog, Level::warning)) sentences.push_back(std::move(text));
    for (const records::Loss& loss : catalog.losses) {
        if (!is_by_design(loss, catalog)) sentences.push_back(describe(loss, catalog));
    }
    for (const Balance& balance : balances(catalog)) {
        if (balance.holds()) continue;
        sentences.push_back(fmt::format("the counts of {} do not add up", plural_of(balance.kind)));
    }
    if (ends_as(catalog, Reason::still_running)) {
        sentences.push_back(
            fmt::format("process {} outlived the program; what it did afterwards is not recorded",
                        catalog.process.pid));
    }
    return sentences;
}

Sentences gaps(const trace::Catalog& catalog) {
    Sentences sentences = losses(catalog);
    if (auto ending = abrupt_ending(catalog)) sentences.push_back(std::move(*ending));
    return sentences;
}

std::string incompleteness(const trace::Catalog& catalog) {
    return fmt::format("{}", fmt::join(gaps(catalog), "; "));
}

Sentences errors(const trace::Catalog& catalog) { return notices(catalog, Level::error); }

Sentences notes(const trace::Catalog& catalog) {
    Sentences sentences;
    for (const records::Loss& loss : catalog.losses) {
        if (is_by_design(loss, catalog)) sentences.push_back(describe(loss, catalog));
    }
    add_work_in_progress(catalog, sentences);
    for (std::string& text : notices(catalog, Level::note)) sentences.push_back(std::move(text));
    return sentences;
}

}  // namespace warpwave::exports
