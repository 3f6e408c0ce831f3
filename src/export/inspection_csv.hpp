#pragma once

#include "analysis/naming.hpp"
#include "export/csv_set.hpp"

namespace warpwave::exports {

// One process's rows in the files of PC samples and instruction counts.
class InspectionRows {
  public:
    InspectionRows(const trace::Catalog& catalog, analysis::Names& names, CsvSet& files)
        : catalog_(catalog), names_(names), files_(files) {}

    void write(const records::PcSample& sample);
    void write(const records::InstructionCount& count);

  private:
    const trace::Catalog& catalog_;
    analysis::Names& names_;
    CsvSet& files_;
};

}  // namespace warpwave::exports
