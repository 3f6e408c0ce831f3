#include "cli/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/process.hpp"
#include "cli/list.hpp"
#include "cli/streams.hpp"
#include "collector/environment.hpp"
#include "export/json/writer.hpp"
#include "export/text.hpp"
#include "options/command_line.hpp"
#include "options/help.hpp"

namespace warpwave::cli {
namespace {

using options::Words;
using records::ListedAgent;
using Subject = records::ListRequest::Subject;

enum class Verdict : std::uint8_t { pass, warning, fail };

struct Finding {
    Verdict verdict{};
    std::string text;
    std::string_view check;

    std::string_view status() const {
        return std::array{"pass", "warning", "fail"}.at(number(verdict));
    }
};
using Findings = std::vector<Finding>;

Findings check_installation() {
    Findings found{
        {Verdict::pass, "OpenCL: " + collector::path_of_module("libwarpwave-opencl.so")}};
    collector::path_of_module("libwarpwave-runtime.so");
    for (const auto& [name, is_there] : {std::pair("CUDA", collector::has_cuda_backend()),
                                         std::pair("HIP and HSA", collector::has_amd_backend())}) {
        found.push_back({is_there ? Verdict::pass : Verdict::warning,
                         fmt::format("{}: the back end is {}", name,
                                     is_there ? "installed" : "not part of this build")});
    }
    return found;
}

Findings for_each_device(Subject subject, const auto& judge) {
    Findings found;
    for (const ListedAgent& listed : list_agents({.subject = subject})) {
        Finding& finding = found.emplace_back(judge(listed));
        finding.text =
            fmt::format("device {}: {}", records::device_index(listed.agent.id), finding.text);
    }
    return found;
}

Findings check_devices() {
    return for_each_device(Subject::agents, [](const ListedAgent& listed) {
        return Finding{Verdict::pass, listed.agent.product};
    });
}

Findings check_counters() {
    return for_each_device(Subject::counters, [](const ListedAgent& listed) {
        if (!listed.problems.empty()) return Finding{Verdict::warning, listed.problems.front()};
        return Finding{listed.counters.empty() ? Verdict::warning : Verdict::pass,
                       fmt::format("{} counters", listed.counters.size())};
    });
}

Findings check_sampling() {
    return for_each_device(Subject::inspection, [](const ListedAgent& listed) {
        const std::string& refusal = listed.inspection->sampling_refusal;
        return refusal.empty() ? Finding{Verdict::pass, "PCs can be sampled"}
                               : Finding{Verdict::warning, refusal};
    });
}

constexpr std::pair<std::string_view, Findings (*)()> checks[]{{"installation", check_installation},
                                                               {"devices", check_devices},
                                                               {"counters", check_counters},
                                                               {"sampling", check_sampling}};

Findings examine(const Words& chosen) {
    Findings all;
    for (const auto& [name, check] : checks) {
        if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
        Findings found;
        try {
            found = check();
        } catch (const Error& error) {
            found = {{Verdict::fail, error.what()}};
        }
        for (const Finding& finding : found) all.push_back({finding.verdict, finding.text, name});
    }
    return all;
}

std::string as_text(const Findings& findings) {
    std::string text;
    for (const Finding& each : findings) {
        text += fmt::format("{:8} {:13} {}\n", each.status(), each.check,
                            exports::printable(each.text));
    }
    return text;
}

std::string as_json(const Findings& findings) {
    const auto write_all = [&](exports::json::Writer& out) {
        out.list([&] {
            for (const Finding& each : findings) {
                out.object([&] {
                    out.field("check", each.check).field("status", each.status());
                    out.field("message", each.text);
                });
            }
        });
    };
    return exports::json::text_of(write_all) + "\n";
}

}  // namespace

bool asks_for_doctor(const Words& words) {
    const auto end = std::ranges::find(words, "--");
    return std::find(words.begin(), end, "--doctor") != end;
}

int run_doctor(const Words& words) {
    static const options::Table table{
        .command = "warpwave --doctor",
        .usage = "[flags]",
        .purpose = "Checks the installation, and what the devices offer.",
        .groups = {{"Checks",
                    {options::help_option(), options::flag("--doctor", "", {.is_hidden = true}),
                     options::list("--only", "CHECK...", "Only these",
                                   {.choices = "installation devices counters sampling"}),
                     options::text("--format", "FORMAT", "How to print the findings",
                                   {.choices = "text json", .fallback = "text"})}}}};
    const options::Values given = options::parse_command_line(table, words);
    if (given.is_on("help")) {
        print_output(options::help_text(table));
        return 0;
    }
    const Findings findings = examine(given.words("only").value_or(Words()));
    print_output(given.setting("format") == "json" ? as_json(findings) : as_text(findings));
    return std::ranges::count(findings, Verdict::fail, &Finding::verdict) > 0 ? 1 : 0;
}

}  // namespace warpwave::cli
