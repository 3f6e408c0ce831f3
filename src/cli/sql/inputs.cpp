#include "cli/sql/inputs.hpp"

#include <fmt/core.h>
#include <glob.h>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "base/process.hpp"
#include "base/yaml.hpp"
#include "cli/common/writing.hpp"
#include "export/completeness.hpp"
#include "export/formats.hpp"
#include "trace/format.hpp"
#include "trace/pass_folders.hpp"

namespace warpwave::cli {
namespace {

namespace fs = std::filesystem;
namespace rocpd = exports::rocpd;
using Paths = std::vector<std::string>;

// The word itself, unless it is a wildcard that matches something.
Paths matches_of(const std::string& word) {
    std::error_code ignored;
    glob_t found{};
    Paths paths{word};
    if (!fs::exists(word, ignored) && glob(word.c_str(), 0, nullptr, &found) == 0) {
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
    return paths;
}

const YamlNode& member(const YamlNode& map, std::string_view key) {
    static const YamlNode nothing;
    const auto found = std::ranges::find(map.items, key, &YamlNode::key);
    return found != map.items.end() ? *found : nothing;
}

Paths listed_in(const fs::path& index) {
    const std::optional<std::string> text = read_small_file(index, max_yaml_bytes + 1);
    if (!text) throw_errno("read", index);
    const YamlNode document = parse_yaml(*text, index);
    const YamlNode& package = member(member(document, "rocprofiler-sdk"), "rocpd");
    const fs::path folder = index.parent_path() / member(package, "path").text;
    const YamlNode& files = member(package, "files");
    Paths paths;
    for (const YamlNode& file : files.text.empty() ? files.items : std::vector{files}) {
        for (std::string& path : matches_of(folder / file.text)) paths.push_back(std::move(path));
    }
    if (!paths.empty()) return paths;
    throw Error(fmt::format("'{}' lists no files under rocprofiler-sdk: rocpd:", index.string()));
}

void find_databases(const fs::path& folder, int levels, Paths& found, Paths& of_passes) {
    for (const std::string& name : names_in(folder)) {
        if (name.starts_with('.')) continue;
        std::error_code ignored;
        if (!fs::is_directory(folder / name, ignored)) {
            if (name.ends_with(".db")) found.push_back(folder / name);
        } else if (levels > 0) {
            find_databases(folder / name, levels - 1,
                           trace::is_pass_folder(name) ? of_passes : found, of_passes);
        }
    }
}

// A merged database has the counters of its passes.
Paths files_in(const fs::path& folder) {
    std::error_code ignored;
    if (fs::is_regular_file(folder / "index.yaml", ignored))
        return listed_in(folder / "index.yaml");
    constexpr int max_depth = 4;
    Paths found;
    Paths of_passes;
    find_databases(folder, max_depth, found, of_passes);
    if (!found.empty() || !of_passes.empty()) return found.empty() ? of_passes : found;
    try {
        return analysis::traces_at(folder);
    } catch (const Error&) {
        throw Error(fmt::format("the folder '{}' has no .db or .wwt file", folder.string()));
    }
}

Paths files_at(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return files_in(path);
    const bool is_index = path.extension() == ".yaml" || path.extension() == ".yml";
    return is_index ? listed_in(path) : Paths{path};
}

}  // namespace

Inputs::Inputs(const std::vector<std::string>& words) {
    std::set<fs::path> seen;
    for (const std::string& word : words) {
        for (const std::string& match : matches_of(word)) {
            for (const std::string& path : files_at(match)) {
                std::error_code error;
                const fs::path real = fs::canonical(path, error);
                if (error || !fs::is_regular_file(real)) {
                    throw Error(fmt::format("cannot read '{}': {}", path,
                                            error ? error.message() : "it is no regular file"));
                }
                if (seen.insert(real).second) add_file(path);
            }
        }
    }
}

void Inputs::add_file(const std::string& path) {
    paths_.push_back(path);
    if (read_small_file(path, trace::magic.size()) == trace::magic) {
        analysis::Source source(path);
        if (is_new(source.guid, path)) traces_.push_back(std::move(source));
        return;
    }
    rocpd::Input input = rocpd::open_input(path);
    std::erase_if(input.sets, [&](const rocpd::TableSet& set) { return !is_new(set.guid, path); });
    if (!input.sets.empty()) databases_.push_back(std::move(input));
}

bool Inputs::is_new(const std::string& guid, const std::string& path) {
    if (guids_.insert(guid).second) return true;
    print_message(
        fmt::format("the process {} of '{}' is in an earlier input too, and is read only "
                    "from there",
                    guid, path));
    return false;
}

std::string Inputs::scratch_prefix() {
    if (!scratch_) scratch_.emplace();
    return fmt::format("{}/{}", scratch_->path(), ++scratch_count_);
}

analysis::Timeline Inputs::timeline(const rocpd::RestoreSettings& settings) {
    std::vector<analysis::Source> sources = traces_;
    for (const rocpd::Input& input : databases_) {
        const auto database = rocpd::Database::to_read(input.path);
        for (const rocpd::TableSet& set : input.sets) {
            const std::string path = scratch_prefix() + ".wwt";
            for (const std::string& remark : restore_trace(database, set, path, settings)) {
                print_message(fmt::format("'{}': {}", input.path, remark));
            }
            sources.emplace_back(path).guid = set.guid;
        }
    }
    return analysis::make_timeline(std::move(sources));
}

std::vector<rocpd::Input> Inputs::databases() {
    std::vector<rocpd::Input> all = databases_;
    if (traces_.empty()) return all;
    // Like databases, they keep their own clocks.
    const analysis::Timeline unaligned{traces_};
    const exports::Settings settings{.formats = {exports::Format::rocpd}};
    all.push_back(
        rocpd::open_input(exports::write_rocpd({unaligned, settings, scratch_prefix()})[0]));
    return all;
}

std::vector<std::string> Inputs::gaps() const {
    std::vector<std::string> sentences;
    for (const analysis::Source& source : traces_) {
        for (const std::string& gap : exports::gaps(source.catalog())) {
            sentences.push_back(fmt::format("'{}': {}", source.path(), gap));
        }
    }
    return sentences;
}

analysis::Naming Inputs::naming() const {
    return {.kernels = traces_.empty() ? KernelNameStyle::mangled : KernelNameStyle::demangled,
            .renames_kernels = false};
}

void Inputs::prepare_output(const std::string& path) const {
    std::error_code error;
    for (const std::string& input : paths_) {
        if (!fs::equivalent(path, input, error)) continue;
        throw Error(
            fmt::format("writing '{}' would replace an input: give another -d or -o", path));
    }
    make_folder_for(path);
}

}  // namespace warpwave::cli
