#include "services/command/selection.hpp"

#include <algorithm>

#include "runtime/recorder.hpp"

namespace warpwave::counters::command {

Selection::Selection(const records::KernelFilter& filter)
    : name_style_(filter.names), iterations_(filter.iterations) {
    if (filter.include) include_.emplace(*filter.include);
    if (filter.exclude) exclude_.emplace(*filter.exclude);
    add({});  // for launches that a back end cannot name
}

Selection::Name Selection::judge(const std::string& name) const {
    Name judged{std::hash<std::string>()(name), true, false};
    if (!include_ && !exclude_) return judged;
    const std::string readable = styled(name, name_style_);
    judged.is_included = !include_ || include_->is_found_in(readable);
    judged.is_excluded = judged.is_included && exclude_ && exclude_->is_found_in(readable);
    return judged;
}

void Selection::add(const records::Kernel& kernel) { names_[kernel.id] = judge(kernel.name); }

Selection::Verdict Selection::next_launch(KernelId kernel, AgentId agent) {
    const Name& name = names_.at(kernel);
    Verdict verdict{name.is_included, name.is_excluded};
    if (!name.is_included || name.is_excluded) return verdict;
    verdict.iteration = ++launches_[{agent, name.hash}];
    const auto holds_it = [&](const records::IterationRange& range) {
        return range.first <= verdict.iteration && verdict.iteration <= range.last;
    };
    verdict.is_selected = iterations_.empty() || std::ranges::any_of(iterations_, holds_it);
    return verdict;
}

void tally(const Selection::Verdict& verdict) {
    using records::Tally;
    runtime::tally(Tally::launched);
    if (verdict.is_included) runtime::tally(Tally::included);
    if (verdict.is_excluded) runtime::tally(Tally::excluded);
    if (verdict.is_selected) runtime::tally(Tally::in_range);
}

}  // namespace warpwave::counters::command
