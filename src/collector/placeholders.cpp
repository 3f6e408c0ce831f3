#include "collector/placeholders.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <map>

#include "base/file.hpp"
#include "base/process.hpp"
#include "records/own_origin.hpp"

namespace warpwave::collector {
namespace {

constexpr std::size_t max_value_bytes = 160;
constexpr int max_expanded_variables = 64;
constexpr std::string_view key_letters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

// Makes text fit to be a part of one file's name.
std::string as_name(std::string text) {
    if (text.size() > max_value_bytes) {
        std::size_t size = max_value_bytes;
        while (size > 0 && (text[size] & 0xc0) == 0x80) --size;  // within a character
        text.resize(size);
    }
    const bool is_dots = text == "." || text == "..";
    for (char& letter : text) {
        if (is_dots || letter == '/' || static_cast<unsigned char>(letter) < ' ') letter = '_';
    }
    return text;
}

std::string without_leading(std::string_view letters, std::string text) {
    return text.erase(0, text.find_first_not_of(letters));
}

// Takes "<start>KEY<end>" from the front of the text.
std::optional<std::string> take_key(std::string_view& text, std::string_view start,
                                    std::string_view end) {
    if (!text.starts_with(start)) return std::nullopt;
    const std::string_view rest = text.substr(start.size());
    const std::size_t size = std::min(rest.find_first_not_of(key_letters), rest.size());
    if (size == 0 || !rest.substr(size).starts_with(end)) return std::nullopt;
    text = rest.substr(size + end.size());
    return std::string(rest.substr(0, size));
}

bool is_argument_key(const std::string& key) {
    return key.size() > 3 && key.starts_with("arg") &&
           key.find_first_not_of("0123456789", 3) == std::string::npos;
}

class Expander {
  public:
    explicit Expander(const ProcessFacts& facts) : facts_(facts) {
        const records::Process& process = facts.process;
        const records::Origin& origin = facts.origin;
        values_ = {{"hostname", process.host},
                   {"pid", std::to_string(process.pid)},
                   {"ppid", std::to_string(process.parent_pid)},
                   {"pgid", std::to_string(origin.group_id)},
                   {"psid", std::to_string(origin.session_id)},
                   {"psize", std::to_string(origin.sibling_count)},
                   {"job", origin.job_id.empty() ? "0" : origin.job_id},
                   {"rank", std::to_string(origin.rank.value_or(0))},
                   {"size", std::to_string(std::max(origin.world_size, 1U))},
                   {"nid", std::to_string(origin.rank.value_or(process.pid))},
                   {"launch_date", launch_time("ROCPROF_DATE_FORMAT", "%F")},
                   {"launch_time", launch_time("ROCPROF_TIME_FORMAT", "%F_%H.%M")}};
        add_command(process.command);
        for (auto& [key, value] : values_) value = as_name(value);
        values_["cwd"] = origin.working_folder.empty() ? "." : origin.working_folder;
    }

    std::string expand(std::string_view pattern) {
        std::string text;
        while (!pattern.empty() && text.size() <= PATH_MAX) {
            std::optional<std::string> value = take_variable(pattern);
            if (!value) value = take_long_key(pattern);
            if (!value) value = take_short_key(pattern);
            text += value ? *value : pattern.substr(0, 1);
            if (!value) pattern.remove_prefix(1);
        }
        return text;
    }

  private:
    std::string variable(const std::string& name) const {
        const auto found = facts_.origin.environment.find(name);
        return found != facts_.origin.environment.end() ? found->second : "";
    }

    std::string launch_time(const char* format_variable, const char* usual_format) const {
        const std::string format = variable(format_variable);
        std::tm local{};
        localtime_r(&facts_.launch_time, &local);
        char text[1024];
        return {text, std::strftime(text, sizeof text,
                                    format.empty() ? usual_format : format.c_str(), &local)};
    }

    void add_command(const std::vector<std::string>& command) {
        std::string all;
        std::string arguments;
        for (std::size_t index = 0; index < command.size(); ++index) {
            const std::string word = without_leading("._", as_name(command[index]));
            values_["arg" + std::to_string(index)] = word;
            all += index > 0 ? "_" + word : word;
            if (index > 0) arguments += index > 1 ? "_" + word : word;
        }
        const std::string tag = command.empty() ? "" : std::string(file_name(command[0]));
        values_.insert(
            {{"tag", tag}, {"argv", all}, {"args", arguments}, {"argt", tag + arguments}});
    }

    // A variable may hold placeholders, as in NAME=run_%rank%.
    std::optional<std::string> take_variable(std::string_view& text) {
        constexpr std::pair<std::string_view, std::string_view> spellings[] = {
            {"%env{", "}%"}, {"%ENV{", "}%"}, {"$env{", "}"}, {"$ENV{", "}"}, {"%q{", "}"}};
        for (const auto& [start, end] : spellings) {
            const std::optional<std::string> name = take_key(text, start, end);
            if (!name) continue;
            std::string value = variable(*name);
            if (expanded_variables_++ < max_expanded_variables) value = expand(value);
            value = without_leading(" \t/", value);
            std::ranges::replace(value, ' ', '_');
            return as_name(value);
        }
        return std::nullopt;
    }

    std::optional<std::string> take_long_key(std::string_view& text) const {
        std::string_view rest = text;
        std::optional<std::string> key = take_key(rest, "%", "%");
        if (!key) key = take_key(rest, "{", "}");
        if (!key) return std::nullopt;
        if (const auto found = values_.find(*key); found != values_.end()) {
            text = rest;
            return found->second;
        }
        if (!is_argument_key(*key)) return std::nullopt;
        text = rest.substr(std::min(rest.find_first_not_of("-/_"), rest.size()));
        return "";
    }

    std::optional<std::string> take_short_key(std::string_view& text) const {
        for (const std::string key : {"hostname", "pid", "job", "rank", "size"}) {
            if (!text.starts_with(std::string{'%', key.front()})) continue;
            text.remove_prefix(2);
            return values_.at(key);
        }
        return std::nullopt;
    }

    const ProcessFacts& facts_;
    std::map<std::string, std::string> values_;
    int expanded_variables_ = 0;
};

}  // namespace

ProcessFacts::ProcessFacts(std::uint32_t pid)
    : process{.pid = pid, .parent_pid = static_cast<std::uint32_t>(getppid()), .host = host_name()},
      origin(records::own_origin({})) {
    // One time for all the processes and passes of a run, so that they share a folder.
    static const std::time_t first_time = std::time(nullptr);
    launch_time = first_time;
}

std::string expand_placeholders(const std::string& pattern, const ProcessFacts& facts) {
    const std::string text = Expander(facts).expand(pattern);
    // An empty value at the start must not lead to the root folder.
    const bool is_absolute =
        pattern.starts_with('/') || pattern.starts_with("%cwd%") || pattern.starts_with("{cwd}");
    return is_absolute ? text : without_leading("/", text);
}

std::string expand_placeholders(const std::string& pattern) {
    ProcessFacts facts(getpid());
    facts.process.command = command_line();
    return expand_placeholders(pattern, facts);
}

std::string expand_prefix(const std::string& folder, const std::string& prefix,
                          const trace::Catalog& catalog) {
    const ProcessFacts own;
    ProcessFacts facts = own;
    facts.process = catalog.process;
    facts.origin = catalog.origin;
    facts.origin.environment = own.origin.environment;
    facts.origin.working_folder = own.origin.working_folder;
    if (!catalog.clock_pairs.empty()) {
        facts.launch_time =
            static_cast<std::time_t>(catalog.clock_pairs.front().realtime_ns / 1'000'000'000);
    }
    return std::filesystem::path(expand_placeholders(folder, facts)) /
           expand_placeholders(prefix, facts);
}

}  // namespace warpwave::collector
