#pragma once

#include <map>
#include <string>
#include <vector>

#include "trace/readings.hpp"
#include "trace/writer.hpp"

namespace warpwave::analysis {

// One result of one pass, with the definitions that its ids refer to.
struct PassResult {
    const trace::Catalog* catalog = nullptr;
    records::CountedDispatch counted;
    std::vector<records::CounterValue> values;
};

// Writes results from several traces as one trace, which has the ids of the first.
class MergedTrace {
  public:
    MergedTrace(const std::string& path, const trace::Catalog& first, DispatchId last_dispatch);

    void define(const records::Definition& definition);

    // Writes them as the passes of one dispatch. A counter is taken from the first that has it.
    void add_dispatch(const std::vector<PassResult>& results);

    void close();

    const trace::Catalog& catalog() const { return catalog_; }

  private:
    records::KernelDispatch adopt(const PassResult& result);
    CounterId id_of(const records::Counter& counter);
    void flush();
    records::Account account_of(records::EventKind kind, std::uint64_t recorded) const;

    trace::Writer writer_;
    const trace::Catalog& first_;
    trace::Catalog catalog_;
    std::map<records::Kernel, KernelId> kernel_ids_;  // the keys have no id
    std::map<std::string, TextId> text_ids_;
    std::map<std::pair<AgentId, std::string>, CounterId> counter_ids_;
    std::uint32_t last_kernel_ = 0;
    std::uint32_t last_text_ = 0;
    std::uint64_t last_dispatch_;
    std::uint64_t last_reading_ = 0;
    std::vector<records::CountedDispatch> dispatches_;
    std::vector<records::CounterValue> values_;
    std::uint64_t dispatch_count_ = 0;
    std::uint64_t value_count_ = 0;
};

}  // namespace warpwave::analysis
