#include "options/job_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <sstream>

#include "base/file.hpp"
#include "base/spelling.hpp"
#include "base/yaml.hpp"
#include "options/json_tree.hpp"

namespace warpwave::options {
namespace {

using NodeKind = YamlNode::Kind;

constexpr std::size_t max_jobs = 1000;

std::string from_utf16(std::string bytes, const std::string& path) {
    std::string text(bytes.size() * 2, '\0');
    char* input = bytes.data();
    char* output = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) != -1) {
        iconv(converter, &input, &unread, &output, &room);
        iconv_close(converter);
    }
    if (unread > 0) throw Error(path + ":1: cannot be read as UTF-16; save it as UTF-8");
    return text.substr(0, text.size() - room);
}

// In UTF-8 without a byte order mark, and with line feeds.
std::string read_text(const std::string& path) {
    std::string bytes(max_yaml_bytes + 1, '\0');
    bytes.resize(File(path, O_RDONLY).read(bytes.data(), bytes.size()));
    if (bytes.size() > max_yaml_bytes) {
        throw Error(fmt::format("{}:1: larger than {} MiB", path, max_yaml_bytes >> 20));
    }
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        bytes = from_utf16(bytes, path);
    }
    if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        if (bytes[at] == '\0') throw Error(path + ":1: not text; save it as UTF-8");
        if (bytes.compare(at, 2, "\r\n") != 0) text += bytes[at] == '\r' ? '\n' : bytes[at];
    }
    return text;
}

class Reader {
  public:
    Reader(const Table& table, const std::string& path) : table_(table), path_(path) {}

    JobFile read_lines(const std::string& text) const {
        JobFile file{.is_text = true};
        std::vector<std::size_t> ignored;
        std::istringstream lines(text);
        std::size_t number = 0;
        for (std::string line; std::getline(lines, line);) {
            ++number;
            line = line.substr(0, line.find('#'));
            if (!pieces_of({line}, "").empty() && !read_line(line, number, file)) {
                ignored.push_back(number);
            }
        }
        if (file.jobs.empty()) fail(1, "there is no line such as 'pmc: NAME NAME'");
        if (!ignored.empty()) {
            file.remark = fmt::format(
                "{}: ignoring {} without 'pmc:'; for range: and kernel: there are "
                "--kernel-iteration-range and --kernel-include-regex",
                place(ignored.front()),
                ignored.size() == 1 ? "a line" : fmt::format("{} lines", ignored.size()));
        }
        return file;
    }

    JobFile read_tree(const YamlNode& root) const {
        JobFile file;
        const YamlNode& jobs = root.kind == NodeKind::map ? jobs_in(root) : root;
        if (jobs.kind == NodeKind::map) add_job(jobs, file);
        if (jobs.kind == NodeKind::list) {
            for (const YamlNode& job : jobs.items) add_job(job, file);
        }
        if (file.jobs.empty()) fail(jobs.line, "there is no job: 'jobs' must hold a list of them");
        return file;
    }

  private:
    std::string place(std::size_t line) const { return fmt::format("{}:{}", path_, line); }

    [[noreturn]] void fail(std::size_t line, const std::string& cause) const {
        throw UsageError(place(line) + ": " + cause);
    }

    Values& begin_job(std::size_t line, JobFile& file) const {
        if (file.jobs.size() == max_jobs) fail(line, fmt::format("more than {} jobs", max_jobs));
        file.jobs.push_back({Values(table_), place(line)});
        return file.jobs.back().values;
    }

    // False if it is a title, or a line for the first rocprof.
    bool read_line(const std::string& line, std::size_t number, JobFile& file) const {
        const std::size_t colon = line.find(':');
        const Words before = pieces_of({lower_case(line.substr(0, colon))}, "=");
        if (before.empty()) return false;
        if (colon != std::string::npos && before.back() == "pmc") {
            const Words names = pieces_of({line.substr(colon + 1)}, "[]\"'");
            begin_job(number, file)
                .set(*table_.find("pmc"), {{names}, Source::file, place(number)});
            return true;
        }
        const std::string& key = before.front();
        if (key == "pmc") fail(number, "'pmc' needs a colon after it");
        const bool is_old = key == "range" || key == "gpu" || key == "kernel";
        if (is_old || colon == std::string::npos || before.size() > 1) return false;
        fail(number, "unknown key " + in_quotes(key) + "; a text file has only 'pmc'");
    }

    const YamlNode& jobs_in(const YamlNode& root) const {
        const YamlNode* jobs = nullptr;
        for (const YamlNode& item : root.items) {
            if (item.key == "$schema") continue;
            if (item.key == "rocprofiler-sdk") fail(item.line, "this file is for --extra-counters");
            if (!equal_ignoring_case(item.key, "jobs")) {
                fail(item.line, "unknown key " + in_quotes(item.key) +
                                    "; at the top there is only 'jobs', a list of options");
            }
            if (jobs != nullptr) fail(item.line, "'jobs' is given twice");
            jobs = &item;
        }
        if (jobs == nullptr) fail(root.line, "there is no key 'jobs'");
        return *jobs;
    }

    const Option& option_for(const YamlNode& item) const {
        const std::string name = fmt::format("{}", fmt::join(pieces_of({item.key}, "-_"), "-"));
        if (const Option* option = table_.find(lower_case(name))) {
            if (option->kind != Kind::flag && option->name() != "input") return *option;
            fail(item.line, option->flag() + " is only for the command line");
        }
        Words keys;
        for (const Option* option : table_.options()) {
            for (std::string key : option->names) {
                std::ranges::replace(key, '-', '_');
                keys.push_back(key);
            }
        }
        fail(item.line, "unknown key " + in_quotes(item.key) + suggestion(item.key, keys));
    }

    // Lists within lists are flattened, as in [1, [3-5]].
    void gather(const Option& option, const YamlNode& node, Words& words) const {
        if (node.kind == NodeKind::map) fail(node.line, option.key() + " cannot hold keys");
        if (node.text.find('\0') != std::string::npos) fail(node.line, "a value holds a NUL");
        if (node.kind == NodeKind::scalar) words.push_back(node.text);
        for (const YamlNode& item : node.items) gather(option, item, words);
    }

    Words words_of(const Option& option, const YamlNode& node) const {
        Words words;
        gather(option, node, words);
        if (option.is_list()) return option.choices.empty() ? words : pieces_of(words, ",");
        if (option.placeholder.ends_with(",...")) return {fmt::format("{}", fmt::join(words, ","))};
        if (words.size() != 1) fail(node.line, option.key() + " takes one value, not a list");
        return words;
    }

    std::vector<Words> uses_of(const Option& option, const YamlNode& node) const {
        const bool has_lists = std::ranges::count(node.items, NodeKind::list, &YamlNode::kind) > 0;
        const bool has_several = option.kind == Kind::texts ||
                                 (option.adds_up() && (has_lists || option.is_only_in_files));
        if (!has_several || node.kind != NodeKind::list) return {words_of(option, node)};
        std::vector<Words> uses;
        uses.reserve(node.items.size());
        for (const YamlNode& item : node.items) uses.push_back(words_of(option, item));
        return uses;
    }

    void add_job(const YamlNode& job, JobFile& file) const {
        if (job.kind != NodeKind::map) {
            fail(job.line, "a job must hold keys, as in 'kernel_trace: true'");
        }
        Values& values = begin_job(job.line, file);
        for (const YamlNode& item : job.items) {
            const Option& option = option_for(item);
            if (values.has(option.name())) fail(item.line, option.key() + " is given twice");
            const bool is_empty_list = item.kind == NodeKind::list && item.items.empty();
            if (item.kind == NodeKind::null || is_empty_list) continue;
            values.set(option, {uses_of(option, item), Source::file, place(item.line)});
        }
    }

    const Table& table_;
    const std::string& path_;
};

}  // namespace

JobFile read_job_file(const Table& table, const std::string& path) {
    const std::string name = lower_case(path);
    const Reader reader(table, path);
    try {
        if (name.ends_with(".txt") || name.ends_with(".text")) {
            return reader.read_lines(read_text(path));
        }
        if (name.ends_with(".json")) return reader.read_tree(parse_json(read_text(path), path));
        if (name.ends_with(".yaml") || name.ends_with(".yml")) {
            return reader.read_tree(parse_yaml(read_text(path), path));
        }
    } catch (const Error& error) {
        throw UsageError(error.what());
    }
    throw UsageError("--input takes a file whose name ends in .txt, .json, .yaml or .yml, not " +
                     in_quotes(path));
}

}  // namespace warpwave::options
