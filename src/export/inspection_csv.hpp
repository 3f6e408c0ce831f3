#pragma once

#include <optional>
#include <string>

#include "export/csv_cells.hpp"
#include "export/csv_file.hpp"

namespace warpwave::exports {

// The files of PC samples and instruction counts. Each is made with its first row.
class InspectionFiles {
  public:
    InspectionFiles(std::string trace_path, std::string prefix)
        : trace_path_(std::move(trace_path)), prefix_(std::move(prefix)) {}

    void write(const records::PcSample& sample);
    void write(const records::InstructionCount& count);
    void close();

  private:
    // Instructions come at the end of a trace, so it is read ahead for them.
    const trace::Catalog& whole_catalog();

    std::string trace_path_;
    std::string prefix_;
    std::optional<trace::Catalog> catalog_;
    std::optional<KernelNames> kernel_names_;
    std::optional<CsvFile> host_traps_;
    std::optional<CsvFile> stochastic_;
    std::optional<CsvFile> counts_;
};

}  // namespace warpwave::exports
