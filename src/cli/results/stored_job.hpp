#pragma once

#include <string>
#include <vector>

#include "cli/plan/profile_command.hpp"
#include "collector/collector.hpp"
#include "collector/snapshots.hpp"

// For making a run's files in another process: that of a snapshot, or of `warpwave recover`.
namespace warpwave::cli {

struct StoredJob {
    struct Option {
        std::string name;
        std::vector<options::Words> uses;
        options::Source source{};

        static void fields(auto& self, auto& visit) { visit(self.name, self.uses, self.source); }
    };

    static StoredJob of(const ProfileCommand& command);
    static StoredJob decode(const std::string& bytes);
    std::string encode() const;

    // Takes -d, -o and -f from the flags of another command, which runs in our working folder.
    void redirect(const options::Values& given);

    // Of its files, with any placeholders still in it.
    std::string full_prefix() const;

    // Changes to its working folder. Throws an Error if that has gone.
    ProfileCommand enter() const;

    std::string working_folder;
    std::vector<Option> options;
    std::vector<std::string> program;
    std::string prefix;
    std::string pass;
    bool is_drop_in = false;
    bool has_own_prefix = false;  // to which a snapshot's number is not added
    collector::RunLayout::Replaces replaces{};

    static void fields(auto& self, auto& visit) {
        visit(self.working_folder, self.options, self.program, self.prefix, self.pass,
              self.is_drop_in, self.has_own_prefix, self.replaces);
    }
};

collector::Setup setup_for(const ProfileCommand& command);

// Gives an exit status.
int save_snapshot(const collector::Snapshot& snapshot);

}  // namespace warpwave::cli
