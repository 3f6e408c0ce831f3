#pragma once

#include "analysis/naming.hpp"
#include "export/csv_set.hpp"
#include "trace/readings.hpp"

namespace warpwave::exports {

// One process's rows of counter_collection.csv and spm_counter_collection.csv.
class CounterRows {
  public:
    CounterRows(const trace::Catalog& catalog, analysis::Names& names, CsvSet& files)
        : catalog_(catalog), names_(names), files_(files) {}

    void write(const trace::Reading& reading);

  private:
    void write_row(const records::CountedDispatch& counted, CounterId counter, double total);
    void write_row(const records::CounterSample& sample, CounterId counter, double total);

    const trace::Catalog& catalog_;
    analysis::Names& names_;
    CsvSet& files_;
};

}  // namespace warpwave::exports
