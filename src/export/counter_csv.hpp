#pragma once

#include <optional>
#include <string>

#include "export/csv_cells.hpp"
#include "export/csv_file.hpp"
#include "trace/readings.hpp"

namespace warpwave::exports {

// counter_collection.csv and spm_counter_collection.csv. Each is made with its first row.
class CounterFiles {
  public:
    CounterFiles(const trace::Catalog& catalog, KernelNames& names, std::string prefix)
        : catalog_(catalog), names_(names), prefix_(std::move(prefix)) {}

    void write(const trace::Reading& reading);
    void close();

  private:
    void write_row(const records::CountedDispatch& counted, CounterId counter, double total);
    void write_row(const records::CounterSample& sample, CounterId counter, double total);

    const trace::Catalog& catalog_;
    KernelNames& names_;
    std::string prefix_;
    std::optional<CsvFile> dispatches_;
    std::optional<CsvFile> samples_;
};

}  // namespace warpwave::exports
