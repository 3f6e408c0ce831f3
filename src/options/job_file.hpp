#pragma once

#include <string>
#include <vector>

#include "options/values.hpp"

namespace warpwave::options {

struct Job {
    Values values;
    std::string place;  // "jobs.yaml:3"
};

struct JobFile {
    std::vector<Job> jobs;  // never empty
    bool is_text = false;   // and so holds only the option pmc
    std::string remark;     // on the lines that are ignored
};

// The extension picks the format. Throws a UsageError that names the file and the line.
JobFile read_job_file(const Table& table, const std::string& path);

}  // namespace warpwave::options
