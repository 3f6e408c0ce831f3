#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "export/json/inventory.hpp"
#include "export/json/writer.hpp"

namespace warpwave::exports::json {

// The tool API's names of tracing kinds and their operations, indexed by number. A number that is
// not in use has an empty name.
class NameTables {
  public:
    struct Kind {
        std::string name;
        std::vector<std::string> operations;
    };

    // The functions that were called get the names that the trace has for them.
    NameTables(const trace::Catalog& catalog, const Inventory& inventory);

    // The buffer tracing kind of an API of the inventory. It is NONE for one of a later version.
    std::uint32_t kind_of(records::Api api) const { return api_kinds_.at(api); }

    // Likewise NONE, which is 0, for an operation of a later version.
    std::uint32_t known_operation(std::uint32_t kind, std::uint32_t operation) const {
        return operation < buffer_kinds_[kind].operations.size() ? operation : 0;
    }

    void write(Writer& out) const;

  private:
    std::vector<Kind> callback_kinds_;
    std::vector<Kind> buffer_kinds_;
    std::map<records::Api, std::uint32_t> api_kinds_;
};

}  // namespace warpwave::exports::json
