#include "cli/plan/passes.hpp"
#include "cli/plan/profile_table.hpp"
#include "cli/results/stored_job.hpp"
#include "fuzz/targets.hpp"
#include "options/command_line.hpp"
#include "records/fields.hpp"
#include "services/catalogue/definition_file.hpp"
#include "services/catalogue/expression.hpp"

namespace warpwave::fuzz {

// An expression, or a file of them if it has several lines.
void counters(std::string_view bytes) {
    const std::string text(bytes);
    if (text.find('\n') == std::string::npos) return (void)counters::parse_expression(text);
    for (const counters::Definition& each : counters::read_definitions({"file", text})) {
        if (!each.expression.empty()) counters::parse_expression(each.expression);
    }
}

// The first letter chooses the format.
void job_file(std::string_view bytes) {
    if (bytes.empty()) return;
    const std::string name = bytes[0] == 't' ? "j.txt" : bytes[0] == 'j' ? "j.json" : "j.yaml";
    const options::Words words{"-i", write_file(name, bytes.substr(1)), "--", "true"};
    cli::plan_passes(options::parse_command_line(cli::profile_table(false), words), false);
}

// A request, with the options that it carries, or after an "r" a reply.
void control(std::string_view bytes) {
    if (bytes.starts_with('r'))
        return (void)records::decode_fields<collector::Reply>(bytes.substr(1));
    const collector::Request request = collector::parse_request(bytes);
    if (request.job.empty()) return;
    cli::StoredJob job = cli::StoredJob::decode(request.job);
    job.working_folder.clear();
    job.enter();
}

}  // namespace warpwave::fuzz
