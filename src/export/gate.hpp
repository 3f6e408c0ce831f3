#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "analysis/comparison.hpp"
#include "analysis/timeline.hpp"

namespace warpwave::exports {

// Whether one run may follow another. The timelines must outlive it.
class Gate {
  public:
    enum class Outcome : std::uint8_t { passed, slower, error };  // also the exit status

    struct Side {
        std::string path;  // of a trace or a folder
        const analysis::Timeline& timeline;
    };

    Gate(const Side& before, const Side& after, const analysis::Naming& naming,
         std::optional<double> threshold_percent);

    // Of all processes together, and then the rows that fail only in one rank.
    const analysis::Comparison& comparison() const { return comparison_; }

    std::optional<double> threshold_percent() const { return threshold_percent_; }
    bool fails(const analysis::Difference& difference) const;
    std::size_t failure_count() const;
    Outcome outcome() const;

    const std::vector<std::string>& errors() const { return errors_; }
    const std::vector<std::string>& notes() const { return notes_; }

  private:
    void check_wholeness(const Side& side);
    void check_likeness(const analysis::Study& before, const analysis::Study& after);
    void add_ranks(const Side& before, const Side& after, const analysis::Naming& naming);

    std::optional<double> threshold_percent_;
    std::list<analysis::Study> studies_;
    analysis::Comparison comparison_;
    std::vector<std::string> errors_;
    std::vector<std::string> notes_;
};

}  // namespace warpwave::exports
