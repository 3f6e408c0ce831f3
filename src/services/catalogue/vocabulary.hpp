#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/definitions.hpp"
#include "services/catalogue/state.hpp"

namespace warpwave::counters {

inline constexpr std::array all_uses{Use::dispatch, Use::device, Use::stream};

// The names that mean something on one agent. Any thread may use it.
class Vocabulary {
  public:
    Vocabulary(records::Agent agent, Source& source, const Loaded& loaded);

    AgentId agent() const { return agent_.id; }
    const std::string& architecture() const { return agent_.name; }
    Source& source() const { return source_; }

    // The candidates for a name, the preferred one first.
    std::vector<const Definition*> definitions_of(std::string_view name) const;
    std::vector<std::string_view> defined_names() const;

    const ByName<double>& constants() const { return constants_; }
    const ByName<NativeCounter>& natives(Use use) const;
    std::optional<NativeCounter> find_native(const std::string& name) const;

    // Why a file of definitions is missing, or "".
    const std::string& unread() const { return unread_; }

    // "; did you mean 'NAME'?", or "".
    std::string suggest(std::string_view typed) const;

  private:
    void add(const std::vector<Definition>& definitions, bool is_users);
    void add_metrics_file(const std::string& folder);
    void add_sources_texts(bool has_replacement);

    records::Agent agent_;
    Source& source_;
    ByName<std::vector<Definition>> definitions_;
    ByName<double> constants_;
    std::string unread_;
};

// Whether asking again later may give another answer.
inline bool is_passing(const Refusal& refusal) {
    return refusal.cause() == Refusal::Cause::runtime_not_started ||
           refusal.cause() == Refusal::Cause::busy;
}

}  // namespace warpwave::counters
