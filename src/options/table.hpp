#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "options/words.hpp"

// The one description of a command's options. The parser, the help, the keys of job files, the
// environment variables and the page in docs/ all come from it.
namespace warpwave::options {

enum class Kind : std::uint8_t {
    flag,           // yes; only an attached value can say no
    boolean,        // yes, unless a value says no
    text,           // one word
    optional_text,  // one word or none
    list,           // the words up to the next flag
    texts,          // as text, but every use counts, not only the last
    lists,          // likewise
};

// Texts are literals. Those that hold several items have blanks between them.
struct Option {
    // Filled in by the functions below.
    Words names;  // without dashes: the name, then its aliases
    char letter = 0;
    Kind kind{};
    std::string_view placeholder;
    std::string_view help;

    std::string_view choices;   // in lower case; any case is taken
    std::string_view fallback;  // the default
    std::string_view members;   // the booleans that a yes switches on, unless they are set
    std::string_view variable;
    Words (*read_variable)(const std::string& text) = nullptr;  // if not spelled like the flag
    std::string_view lack;                                      // why it is ignored
    std::string_view refusal;                                   // why it is an error
    bool is_hidden = false;                                     // from --help
    bool is_only_in_files = false;

    const std::string& name() const { return names.front(); }
    bool is_boolean() const { return kind == Kind::flag || kind == Kind::boolean; }
    bool is_list() const { return kind == Kind::list || kind == Kind::lists; }
    bool adds_up() const { return kind == Kind::texts || kind == Kind::lists; }

    // --kernel-trace and kernel_trace. One that is only in files has its key as both.
    std::string flag() const;
    std::string key() const;
};

// `flags` is as in "-p --pid --attach".
Option option(Kind kind, std::string_view flags, std::string_view placeholder,
              std::string_view help, Option rest = {});
Option flag(std::string_view flags, std::string_view help, Option rest = {});
Option boolean(std::string_view flags, std::string_view help, Option rest = {});
Option text(std::string_view flags, std::string_view placeholder, std::string_view help,
            Option rest = {});
Option list(std::string_view flags, std::string_view placeholder, std::string_view help,
            Option rest = {});

// -h and --help.
Option help_option();

struct Group {
    std::string_view title;
    std::vector<Option> options;
};

// What the words are that belong to no flag.
enum class Operands : std::uint8_t {
    none,
    anywhere,
    program,  // only after --
};

// It must outlive the values that are read with it.
struct Table {
    std::string_view command;  // "warpwave export"
    std::string_view usage;    // "[flags] TRACE..."
    std::string_view purpose;
    std::vector<Group> groups;
    std::string_view footer;
    Operands operands = Operands::none;
    // Whether a word that is none of a list's choices ends that list, and is an operand.
    bool (*ends_list)(const std::string& word) = nullptr;

    // "export", or "" for the command itself.
    std::string_view subcommand() const {
        const std::size_t blank = command.find(' ');
        return blank == std::string_view::npos ? "" : command.substr(blank + 1);
    }

    std::vector<const Option*> options() const;

    // Null if there is none.
    const Option* find(std::string_view name) const;
    const Option* find(char letter) const;
};

// A command's own, and then those of its subcommands.
using Tables = std::vector<const Table*>;

}  // namespace warpwave::options
