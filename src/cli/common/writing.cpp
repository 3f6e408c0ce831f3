#include "cli/common/writing.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/process.hpp"
#include "base/spelling.hpp"
#include "cli/common/progress.hpp"
#include "cli/common/streams.hpp"
#include "export/formats.hpp"
#include "export/job_summary.hpp"
#include "export/output_file.hpp"
#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using exports::Format;

void announce_all(Format format, const exports::Paths& paths, const std::string& prefix,
                  Announcing announcing) {
    if (announcing == Announcing::briefly && format == Format::csv && paths.size() > 1) {
        return print_message(fmt::format("wrote {} CSV files, {}_*.csv", paths.size(), prefix));
    }
    for (const std::string& path : paths) announce(path, announcing);
}

exports::Paths write_with_progress(Format format, analysis::Timeline& timeline,
                                   const exports::Settings& settings, const std::string& prefix) {
    const Progress progress(timeline, fmt::format("writing {}", name_of(format)));
    return exports::write_format(format, {timeline, settings, prefix});
}

}  // namespace

void announce(const std::string& path, Announcing announcing) {
    print_message((announcing == Announcing::briefly ? "wrote " : "Opened result file: ") + path);
}

bool write_formats(analysis::Timeline& timeline, const exports::Settings& settings,
                   const std::string& prefix, Announcing announcing) {
    bool are_all_written = true;
    for (const Format format : settings.formats) {
        const PutOffSignals signals;
        try {
            const exports::Paths paths = write_with_progress(format, timeline, settings, prefix);
            announce_all(format, paths, prefix, announcing);
        } catch (const Interrupted&) {
            print_message(fmt::format("interrupted, so {} is not written", name_of(format)));
            return false;
        } catch (const std::exception& error) {
            print_message(fmt::format("{} is not written: {}", name_of(format), error.what()));
            are_all_written = false;
        }
    }
    return are_all_written;
}

void write_tables(const analysis::Profile& profile, const exports::TableSettings& settings,
                  const std::string& prefix, Announcing announcing) {
    for (const std::string& group : exports::empty_groups(profile, settings)) {
        print_message(
            fmt::format("the summary group {} has no table: it matches the whole name of no domain "
                        "with records",
                        in_quotes(group)));
    }
    const std::string text = exports::summary_tables(profile, settings);
    if (!settings.goes_to_file()) {
        return settings.destination == "stdout" ? print_output(text) : print_report(text);
    }
    const PutOffSignals signals;
    exports::OutputFile file(tables_path(settings, prefix));
    file.write(text);
    file.close();
    announce(file.path(), announcing);
}

std::string tables_path(const exports::TableSettings& settings, const std::string& prefix) {
    return prefix + "_" + settings.destination + ".txt";
}

void make_folder_for(const std::string& path) {
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    std::error_code error;
    if (!folder.empty()) std::filesystem::create_directories(folder, error);
    if (error) throw Error(fmt::format("cannot create '{}': {}", folder.string(), error.message()));
}

void print_caveats(const analysis::Timeline& timeline) {
    for (const std::string& remark : timeline.remarks) print_message(exports::printable(remark));
    for (const std::string& gap : exports::gaps(timeline)) print_message(gap);
}

}  // namespace warpwave::cli
