#include "trace/readings.hpp"

namespace warpwave::trace {

std::optional<Reading> ReadingJoiner::open(const auto& subject) {
    if (subject.value_count == 0) return Reading{subject};
    open_[subject.reading] = {{subject}, subject.value_count};
    return std::nullopt;
}

std::optional<Reading> ReadingJoiner::add(const records::CountedDispatch& dispatch) {
    return open(dispatch);
}

std::optional<Reading> ReadingJoiner::add(const records::CounterSample& sample) {
    return open(sample);
}

std::optional<Reading> ReadingJoiner::add(const records::CounterValue& value) {
    const auto found = open_.find(value.reading);
    if (found == open_.end()) return std::nullopt;
    found->second.reading.values.push_back(value);
    if (found->second.reading.values.size() < found->second.value_count) return std::nullopt;
    return std::move(open_.extract(found).mapped().reading);
}

}  // namespace warpwave::trace
