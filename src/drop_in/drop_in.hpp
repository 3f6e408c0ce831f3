#pragma once

#include <string>
#include <vector>

// What warpwave does when it is started through a link with the name of one of ROCm's commands.
// `words` does not include that name. Each returns the exit status.
namespace warpwave::drop_in {

int run_rocprofv3(const std::vector<std::string>& words);
int run_avail(const std::vector<std::string>& words);

// `name` is rocpd, or a shortcut such as rocpd2csv.
int run_rocpd(const std::string& name, const std::vector<std::string>& words);

}  // namespace warpwave::drop_in
