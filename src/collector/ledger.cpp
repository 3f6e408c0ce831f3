#include "collector/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/clock.hpp"

namespace warpwave::collector {
namespace {

using records::Board;
using records::CallPost;
using records::EventKind;
using records::InProgress;
using records::LossCause;

constexpr std::size_t calls = number(EventKind::api_call);

std::uint64_t surplus(std::uint64_t of, std::uint64_t over) { return of - std::min(of, over); }

// The program can write over its board.
std::uint64_t as_count(std::int64_t stored) { return std::max<std::int64_t>(stored, 0); }

std::uint64_t word_of(const CallPost& post) {
    return __atomic_load_n(&post.calls, __ATOMIC_ACQUIRE);
}

Counts read_closed(const Board& board) {
    Counts closed{};
    for (std::size_t kind = 0; kind < closed.size(); ++kind) {
        closed[kind] = as_count(board.kinds[kind].closed);
    }
    for (const CallPost& post : board.call_posts) {
        const std::uint64_t word = word_of(post);
        closed[calls] += surplus(word >> CallPost::open_bits, CallPost::open_count(word));
    }
    return closed;
}

std::vector<InProgress::Call> open_calls(const Board& board, const auto& ticks_to_ns) {
    std::vector<InProgress::Call> open;
    for (const CallPost& post : board.call_posts) {
        const std::size_t count = CallPost::open_count(word_of(post));
        for (std::size_t depth = 0; depth < std::min(count, post.outermost.size()); ++depth) {
            const CallPost::Open call = post.outermost[depth];
            open.push_back({post.thread, call.api, call.operation, ticks_to_ns(call.start_ticks)});
        }
    }
    std::ranges::sort(open, {}, &InProgress::Call::start_ns);
    return open;
}

std::vector<InProgress::Launches> open_launches(const Board& board) {
    std::map<std::pair<KernelId, TextId>, InProgress::Launches> by_name;
    for (const records::LaunchPost& post : board.launch_posts) {
        const std::uint64_t submitted_ns = post.submitted_ns;
        if (submitted_ns == 0) continue;
        const InProgress::Launches first{post.kernel, post.name, 0, submitted_ns};
        auto& launches = by_name.try_emplace({first.kernel, first.name}, first).first->second;
        launches.first_submitted_ns = std::min(launches.first_submitted_ns, submitted_ns);
        ++launches.count;
    }
    std::vector<InProgress::Launches> open;
    open.reserve(by_name.size());
    for (const auto& [name, launches] : by_name) open.push_back(launches);
    std::ranges::sort(open, {}, &InProgress::Launches::first_submitted_ns);
    return open;
}

}  // namespace

std::uint64_t Totals::dropped(std::size_t kind) const {
    return std::reduce(lost[kind].begin(), lost[kind].end());
}

std::uint64_t Totals::in_flight(std::size_t kind) const {
    return surplus(submitted[kind], taken[kind] + dropped(kind));
}

// The reverse of the order in which the process counts.
Totals read_totals(const stream::Consumer& stream, const std::function<Counts()>& drain) {
    const auto& board = stream.board<Board>();
    const Counts closed = read_closed(board);
    Totals totals{.taken = drain(),
                  .lost_definitions = as_count(board.lost_definitions),
                  .damaged_bytes = stream.damaged_bytes(),
                  .waited_ns = stream.writers_waited_ns()};
    for (std::size_t kind = 0; kind < closed.size(); ++kind) {
        std::ranges::transform(board.kinds[kind].lost, totals.lost[kind].begin(), as_count);
        totals.lost[kind][number(LossCause::unaccounted)] +=
            surplus(closed[kind], totals.taken[kind] + totals.dropped(kind));
        totals.submitted[kind] = as_count(board.kinds[kind].submitted);
    }
    for (const CallPost& post : board.call_posts) {
        totals.submitted[calls] += word_of(post) >> CallPost::open_bits;
    }
    return totals;
}

// Work that was in flight at the start counts as submitted after it, as its record is there.
std::vector<records::Definition> balance(const Totals& start, const Totals& end,
                                         const Counts& recorded, const Counts& unwritten) {
    std::vector<records::Definition> entries;
    const auto warn = [&](std::string text) {
        entries.emplace_back(records::Notice{records::Notice::Level::warning, std::move(text)});
    };
    records::Accounts accounts;
    for (std::size_t index = 0; index < recorded.size(); ++index) {
        const auto kind = static_cast<EventKind>(index);
        std::array<std::uint64_t, records::loss_cause_count> lost{};
        std::ranges::transform(end.lost[index], start.lost[index], lost.begin(), surplus);
        const std::uint64_t not_kept =
            surplus(end.taken[index], start.taken[index] + recorded[index]);
        const std::uint64_t not_written = std::min(unwritten[index], not_kept);
        lost[number(LossCause::write_failed)] += not_written;
        lost[number(LossCause::overwritten)] += not_kept - not_written;
        lost[number(LossCause::unfinished)] += end.in_flight(index);
        for (std::size_t cause = 0; cause < lost.size(); ++cause) {
            if (lost[cause] == 0) continue;
            entries.emplace_back(records::Loss{kind, static_cast<LossCause>(cause), lost[cause]});
        }
        const std::uint64_t submitted =
            surplus(end.submitted[index], start.taken[index] + start.dropped(index));
        if (submitted + recorded[index] > 0)
            accounts.kinds.push_back({kind, submitted, recorded[index]});
    }
    entries.emplace_back(std::move(accounts));
    if (const auto count = surplus(end.lost_definitions, start.lost_definitions); count > 0) {
        warn(fmt::format("{} names were lost, because warpwave fell behind the program", count));
    }
    if (const auto bytes = surplus(end.damaged_bytes, start.damaged_bytes); bytes > 0) {
        warn(fmt::format("up to {} bytes of records were lost, because the program wrote over them",
                         bytes));
    }
    if (const auto waited_ns = surplus(end.waited_ns, start.waited_ns); waited_ns >= ns_per_ms) {
        entries.emplace_back(records::Notice{
            records::Notice::Level::note,
            fmt::format("the program's threads waited {} ms in all for warpwave to catch up",
                        waited_ns / ns_per_ms)});
    }
    return entries;
}

// A post is taken down a moment after its record is written, so the totals have the last word.
InProgress read_in_progress(const Board& board, const Totals& totals,
                            const std::function<std::uint64_t(std::uint64_t)>& ticks_to_ns) {
    InProgress found;
    if (totals.in_flight(calls) > 0) found.calls = open_calls(board, ticks_to_ns);
    if (totals.in_flight(number(EventKind::kernel_dispatch)) > 0) {
        found.launches = open_launches(board);
    }
    return found;
}

}  // namespace warpwave::collector
