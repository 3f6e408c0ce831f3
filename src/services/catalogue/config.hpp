#pragma once

#include <memory>
#include <vector>

#include "services/catalogue/catalogue.hpp"

namespace warpwave::counters {

struct Formula;

struct Value {
    const Counter* counter = nullptr;
    std::uint32_t instance = 0;  // its index among the counter's values
    double value = 0;
};

// Counters of one agent that are collected together. Any thread may use it.
class Config {
  public:
    // Duplicates collapse. Throws a Refusal if a counter is not the agent's.
    Config(AgentId agent, const std::vector<const Counter*>& counters);

    AgentId agent() const { return agent_; }
    const std::vector<const Counter*>& counters() const { return counters_; }

    // What the hardware must count, sorted. Constants need nothing.
    const std::vector<Event>& events() const { return events_; }

    // Every instance of every counter, in order. The program may have further events.
    std::vector<Value> evaluate(const Program& program, const Reading& reading) const;

  private:
    AgentId agent_;
    std::vector<const Counter*> counters_;
    std::vector<const Formula*> formulas_;  // of those counters
    std::vector<Event> events_;
};

enum class Passes : std::uint8_t { one, any };

// Throws a Refusal. Recent programs are kept, so equal requests give the same object and cost
// little. A program with no events has no setup.
std::shared_ptr<const Program> program_for(AgentId agent, std::vector<Event> events, Use use,
                                           Passes passes = Passes::one);

}  // namespace warpwave::counters
