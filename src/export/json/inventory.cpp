#include "export/json/inventory.hpp"

namespace warpwave::exports::json {
namespace {

using namespace records;

class Stocktaker {
  public:
    explicit Stocktaker(const trace::Catalog& catalog) : catalog_(catalog) {
        inventory_.objects = catalog.loaded_objects;
        inventory_.objects.erase(CodeObjectId::none);
        for (const auto& [id, code] : catalog.codes) add_object(id, code.agent);
        for (const auto& [id, kernel] : catalog.kernels) add_kernel(id, kernel.agent);
    }

    void operator()(const ApiCall& call) {
        inventory_.operations.insert({call.api, call.operation});
    }
    void operator()(const Marker& marker) { (*this)(marker.call); }
    void operator()(const CountedDispatch& counted) { (*this)(counted.launch); }

    void operator()(const KernelDispatch& launch) {
        add_kernel(launch.kernel, launch.agent);
        if (launch.label != TextId::none) inventory_.labels.insert(launch.label);
    }

    void operator()(const ProbedDispatch& probed) {
        if (probed.trace_bytes != 0) inventory_.traced_dispatches.push_back(probed.launch.dispatch);
    }

    void operator()(const PcSample& sample) {
        if (sample.is_invalid != 0 || sample.count == 0) return;
        add_object(sample.object, sample.agent);
        const auto facts = catalog_.instructions.at(sample.object, sample.offset);
        if (facts.text.empty() && facts.line == 0) return;
        inventory_.instructions.try_emplace({sample.object, sample.offset});
    }

    Inventory finish() {
        for (auto& [id, symbol] : inventory_.symbols) {
            if (symbol.loaded.object != CodeObjectId::none) continue;
            symbol.loaded.object = shared_object(symbol.kernel.agent);
        }
        std::int64_t count = 0;
        for (auto& [place, index] : inventory_.instructions) index = count++;
        return std::move(inventory_);
    }

  private:
    void add_object(CodeObjectId id, AgentId agent) {
        if (id == CodeObjectId::none || inventory_.objects.contains(id)) return;
        inventory_.objects[id] = {.id = id, .agent = agent};
    }

    void add_kernel(KernelId id, AgentId agent) {
        const auto [entry, is_new] = inventory_.symbols.try_emplace(id);
        if (!is_new) return;
        auto& [kernel, loaded] = entry->second;
        kernel = catalog_.kernel(id);
        kernel.id = loaded.kernel = id;
        kernel.agent = agent;
        const auto recorded = catalog_.symbols.find(id);
        if (recorded != catalog_.symbols.end()) loaded = recorded->second;
        add_object(loaded.object, agent);
    }

    // It gets the lowest id that is free.
    CodeObjectId shared_object(AgentId agent) {
        const auto [entry, is_new] = shared_objects_.try_emplace(agent);
        if (!is_new) return entry->second;
        while (inventory_.objects.contains(CodeObjectId{free_id_})) ++free_id_;
        add_object(CodeObjectId{free_id_}, agent);
        return entry->second = CodeObjectId{free_id_};
    }

    const trace::Catalog& catalog_;
    Inventory inventory_;
    std::map<AgentId, CodeObjectId> shared_objects_;
    std::uint64_t free_id_ = 1;
};

}  // namespace

Inventory take_inventory(const analysis::Source& source) {
    Stocktaker stocktaker(source.catalog());
    source.for_each_event(stocktaker);
    return stocktaker.finish();
}

}  // namespace warpwave::exports::json
