#include "cli/plan/passes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/spelling.hpp"
#include "cli/plan/profile_options.hpp"
#include "options/job_file.hpp"
#include "options/variables.hpp"

namespace warpwave::cli {
namespace {

using options::Option;
using options::Value;
using options::Values;
using options::Words;

struct Job {
    Values values;
    const char* folder_stem = "pass";
};
using Jobs = std::vector<Job>;

void set(Values& values, std::string_view name, Value value) {
    values.set(*values.table().find(name), std::move(value));
}

bool say_the_same(const Option& option, const Value& one, const Value& other) {
    const auto as_set = [](const Words& words) { return std::set(words.begin(), words.end()); };
    if (option.choices.empty()) return one.words() == other.words();
    return as_set(one.words()) == as_set(other.words());
}

Values with_flags(Values job, const Values& flags) {
    for (const Option* option : flags.table().options()) {
        const Value* flag = flags.find(option->name());
        if (flag == nullptr) continue;
        const Value* key = job.find(option->name());
        if (key != nullptr && !say_the_same(*option, *key, *flag)) {
            const auto shown = [](const Value* value) {
                return in_quotes(fmt::format("{}", fmt::join(value->words(), " ")));
            };
            throw UsageError(fmt::format("{}: {} is {} here, but {} on the command line",
                                         key->place, option->key(), shown(key), shown(flag)));
        }
        job.set(*option, *flag);
    }
    job.operands = flags.operands;
    return job;
}

// The names after --pmc-fast are those of a --pmc. What is left of it says how to count them all.
void move_fast_counters(Values& values, bool has_other_counters = false) {
    const Value* const given = values.find("pmc-fast");
    if (given == nullptr) return;
    Value names = *given;
    const std::optional<bool> answer =
        names.words().size() == 1 ? values.answer("pmc-fast") : std::nullopt;
    set(values, "pmc-fast", {{{answer.value_or(true) ? "yes" : "no"}}, names.source, names.place});
    std::erase(names.uses, Words());
    if (answer || names.uses.empty()) return;
    if (has_other_counters || values.has("pmc")) {
        throw UsageError(
            "--pmc-fast with names cannot be used with --pmc; without names, it applies to every "
            "--pmc");
    }
    set(values, "pmc", names);
}

// Once a job and the flags have been compared.
void settle_fast_counting(Values& values) {
    const Value* const given = values.find("pmc-fast");
    if (given == nullptr) return;
    if (values.answer("pmc-fast") == false) return values.erase("pmc-fast");
    set(values, "pmc-fast", {{Words()}, given->source, given->place});
}

bool has_counters(const options::JobFile& file) {
    return std::ranges::any_of(file.jobs,
                               [](const options::Job& job) { return job.values.has("pmc"); });
}

// Where the file has counters too, those of the command line are passes of their own.
Jobs jobs_of(Values flags, const options::JobFile& file) {
    Jobs jobs;
    if (flags.has("pmc") && has_counters(file)) {
        jobs.push_back({flags});
        flags.erase("pmc");
    }
    for (const options::Job& job : file.jobs) {
        jobs.push_back({with_flags(job.values, flags), file.is_text ? "pmc" : "pass"});
    }
    return jobs;
}

// The variable adds to the flag's formats, or to the default.
void add_formats(Values& values) {
    const Option& option = *values.table().find("output-format");
    Words formats = values.words(option.name()).value_or(Words());
    if (formats.empty() && !option.fallback.empty()) formats.emplace_back(option.fallback);
    Value value = options::read_variable(option).value_or(Value());
    if (!formats.empty()) value.uses.push_back(formats);
    if (!value.uses.empty()) values.set(option, value);
}

// In rocprofv3 a variable that is true wins even against a flag that says no.
void add_variables(Values& values, bool is_drop_in) {
    const bool counts = values.has("pmc") || values.has("pmc-groups") || values.has("spm");
    add_formats(values);
    for (const Option* option : values.table().options()) {
        const std::string& name = option->name();
        const bool can_only_add = is_drop_in && option->is_boolean();
        if (can_only_add ? values.is_on(name) : values.has(name)) continue;
        if (counts && (name == "pmc" || name == "pmc-groups" || name == "spm")) continue;
        const std::optional<Value> value = options::read_variable(*option);
        if (value && !(can_only_add && value->words() == Words{"no"})) values.set(*option, *value);
    }
}

bool differ_only_in_counters(const Jobs& jobs) {
    const auto without_counters = [](Values values) {
        values.erase("pmc");
        return values;
    };
    const Values first = without_counters(jobs.front().values);
    return std::ranges::all_of(jobs, [&](const Job& job) {
        return job.values.has("pmc") && without_counters(job.values).has_same_options_as(first);
    });
}

Values with_all_counters(const Jobs& jobs) {
    Values all = jobs.front().values;
    Value pmc = *all.find("pmc");
    pmc.uses.clear();
    for (const Job& job : jobs) {
        for (const Words& group : job.values.uses("pmc")) pmc.uses.push_back(group);
    }
    set(all, "pmc", pmc);
    return all;
}

bool replays_kernels(const Values& values) {
    return values.setting("replay-mode") != "application";
}

Jobs one_for_each_run(const Jobs& jobs) {
    Jobs runs;
    for (const Job& job : jobs) {
        const Value* pmc = job.values.find("pmc");
        if (pmc == nullptr || replays_kernels(job.values)) {
            runs.push_back(job);
            continue;
        }
        for (const Words& group : pmc->uses) {
            set(runs.emplace_back(job).values, "pmc", {{group}, pmc->source, pmc->place});
        }
    }
    return runs;
}

// It has only counters, so the passes keep their statistics and it prints the summary.
void add_merging(const Jobs& runs, ProfilePlan& plan) {
    ProfileCommand& merged = plan.merged.emplace(resolve_profile(with_all_counters(runs), false));
    merged.output.tables = {};
    merged.output.has_statistics = false;
    for (ProfileCommand& pass : plan.passes) {
        if (!pass.has_tracing_flag) pass.prints_summary = false;
    }
}

}  // namespace

ProfilePlan plan_passes(const Values& given, bool is_drop_in) {
    Values flags = given;
    std::optional<options::JobFile> file;
    if (flags.has("input")) file = options::read_job_file(flags.table(), flags.setting("input"));
    move_fast_counters(flags, file && has_counters(*file));
    if (file) {
        for (options::Job& job : file->jobs) move_fast_counters(job.values);
    }
    Jobs jobs = file ? jobs_of(flags, *file) : Jobs{{flags}};
    for (Job& job : jobs) {
        settle_fast_counting(job.values);
        add_variables(job.values, is_drop_in);
    }
    const Jobs runs = one_for_each_run(jobs);
    const bool are_alike = differ_only_in_counters(runs);

    ProfilePlan plan;
    for (const Job& run : runs) {
        ProfileCommand& pass = plan.passes.emplace_back(resolve_profile(run.values, is_drop_in));
        if (runs.size() > 1 || (file && run.values.has("pmc"))) {
            pass.pass = fmt::format("{}_{}", run.folder_stem, plan.passes.size());
        }
    }
    if (are_alike && replays_kernels(runs.front().values)) {
        plan.passes = {resolve_profile(with_all_counters(runs), is_drop_in)};
    } else if (are_alike && runs.size() > 1 && !is_drop_in) {
        add_merging(runs, plan);
    }
    ProfileCommand& first = plan.passes.front();
    if (file && !file->remark.empty()) first.remarks.push_back(file->remark);
    if (first.options.is_on("list-avail")) {
        plan.listing = {.subject = records::ListRequest::Subject::counters,
                        .extra = first.counters.extra};
    }
    if (first.attachment && plan.passes.size() > 1) {
        throw UsageError("--pid cannot be used with several jobs");
    }
    if (first.program.empty() && !first.attachment) {
        if (!plan.listing) throw UsageError("no program to run: name one after --");
        plan.passes.clear();
    }
    return plan;
}

}  // namespace warpwave::cli
