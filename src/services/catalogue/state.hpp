#pragma once

#include <array>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "services/catalogue/definition_file.hpp"
#include "services/catalogue/formula.hpp"

// All that changes in the catalogue. It only grows, but for the recent programs.
namespace warpwave::counters {

class Vocabulary;

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

struct AgentState {
    Source* source = nullptr;
    std::unique_ptr<const Vocabulary> vocabulary;
    std::array<std::optional<ByName<NativeCounter>>, 3> natives;  // by Use
    ByName<Formula> formulas;
};

struct RecentProgram {
    Use use{};
    std::shared_ptr<const Program> program;
};

struct Loaded {
    std::optional<std::vector<Definition>> replacement;  // of the vendor's file
    std::vector<Definition> additions;                   // the latest first
};

struct State {
    std::map<AgentId, AgentState> agents;
    bool is_in_use = false;  // after which `loaded` is constant
    Loaded loaded;
    ByName<ByName<Definition>> created;  // by architecture
    std::deque<Counter> counters;        // in the order of their ids, from 1
    std::unordered_multimap<std::string, const Counter*> alike;  // by architecture and name
    std::list<RecentProgram> programs;                           // the latest first
};

// Nothing else is locked and no Source is called while one of these lives. So work is done outside,
// perhaps by several threads at once, and the first result to be stored is the one that counts.
class LockedState {
  public:
    LockedState();

    State* operator->() const;

  private:
    std::lock_guard<std::mutex> lock_;
};

}  // namespace warpwave::counters
