#pragma once

#include <string>

#include "export/gate.hpp"
#include "export/text.hpp"

namespace warpwave::exports {

std::string_view name_of(analysis::Difference::Verdict verdict);

std::string comparison_text(const Gate& gate, const Screen& screen);

}  // namespace warpwave::exports
