#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "trace/reader.hpp"

namespace warpwave::trace {

// The values that were read at one time, with what they were read for.
struct Reading {
    std::variant<records::CountedDispatch, records::CounterSample> subject;
    std::vector<records::CounterValue> values;  // a counter's instances are together

    // Calls `visit(CounterId, double)` with each counter's sum over its instances.
    void for_each_total(auto&& visit) const {
        for (auto value = values.begin(); value != values.end();) {
            const CounterId counter = value->counter;
            double total = 0;
            for (; value != values.end() && value->counter == counter; ++value) {
                total += value->value;
            }
            visit(counter, total);
        }
    }
};

// Puts readings together from a trace's events. Each add() gives the one that the event completes.
// A reading that lacks a value never comes out, as its sums would be wrong.
class ReadingJoiner {
  public:
    std::optional<Reading> add(const records::CountedDispatch& dispatch);
    std::optional<Reading> add(const records::CounterSample& sample);
    std::optional<Reading> add(const records::CounterValue& value);

  private:
    struct Open {
        Reading reading;
        std::uint32_t value_count = 0;
    };

    std::optional<Reading> open(const auto& subject);

    std::unordered_map<ReadingId, Open> open_;
};

template <typename Event>
concept PartOfReading = requires(const Event& event) {
    event.reading;
};

}  // namespace warpwave::trace
