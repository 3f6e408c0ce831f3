#pragma once

#include <string>
#include <vector>

#include "trace/catalog.hpp"

// What a trace lacks, in numbers and in words.
namespace warpwave::exports {

struct Balance {
    records::EventKind kind{};
    std::uint64_t submitted = 0;
    std::uint64_t recorded = 0;
    std::uint64_t dropped = 0;
    std::uint64_t unfinished = 0;

    bool holds() const { return submitted == recorded + dropped + unfinished; }
};

std::string_view plural_of(records::EventKind kind);

// None for a trace that is cut off, or was written before there were accounts.
std::vector<Balance> balances(const trace::Catalog& catalog);

// Those in one line.
std::string completeness(const trace::Catalog& catalog);
std::string completeness(const std::vector<const trace::Catalog*>& catalogs);

// One sentence for each reason why the trace may lack something. Empty if it is complete.
std::vector<std::string> gaps(const trace::Catalog& catalog);

// The same in one line.
std::string incompleteness(const trace::Catalog& catalog);

// The gaps, less an abrupt ending.
std::vector<std::string> losses(const trace::Catalog& catalog);

// Those of the gaps that fail a run.
std::vector<std::string> errors(const trace::Catalog& catalog);

// One sentence for each choice that shaped the trace, and for what was in progress at its end.
std::vector<std::string> notes(const trace::Catalog& catalog);

}  // namespace warpwave::exports
