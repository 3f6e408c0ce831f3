#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/timeline.hpp"
#include "cli/sql/sweeper.hpp"
#include "export/rocpd/input.hpp"
#include "export/rocpd/restore.hpp"

namespace warpwave::cli {

// What -i names: databases and traces, each process once. Either kind can be had as the other, in
// temporary files that last as long as this.
class Inputs {
  public:
    // Files, folders, wildcards or a package's index.yaml. Throws an Error if one is unusable.
    explicit Inputs(const std::vector<std::string>& words);

    analysis::Timeline timeline(const exports::rocpd::RestoreSettings& settings = {});
    std::vector<exports::rocpd::Input> databases();

    // What the traces among them lack, as sentences.
    std::vector<std::string> gaps() const;

    // With which the kernels of a database keep their display names.
    analysis::Naming naming() const;

    // Creates its folder. Throws an Error if it is one of the inputs.
    void prepare_output(const std::string& path) const;

  private:
    void add_file(const std::string& path);
    bool is_new(const std::string& guid, const std::string& path);
    std::string scratch_prefix();

    std::vector<std::string> paths_;
    std::set<std::string> guids_;
    std::vector<exports::rocpd::Input> databases_;
    std::vector<analysis::Source> traces_;
    std::optional<ScratchFolder> scratch_;
    unsigned scratch_count_ = 0;
};

}  // namespace warpwave::cli
