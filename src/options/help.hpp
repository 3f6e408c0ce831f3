#pragma once

#include <string>

#include "options/table.hpp"

namespace warpwave::options {

// What --help prints.
std::string help_text(const Table& table);

// The same as a section in Markdown, hidden options included.
std::string help_page(const Table& table, bool shows_variables);

// All of them as one page for man.
std::string man_page(const Tables& tables, std::string_view version);

}  // namespace warpwave::options
