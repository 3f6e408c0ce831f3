#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "analysis/naming.hpp"
#include "analysis/timeline.hpp"

namespace warpwave::exports {

// The formats, as -f has them. Each has a function write_NAME, which formats.hpp declares.
#define WARPWAVE_FORMATS(X) X(csv) X(json) X(pftrace) X(otf2) X(rocpd)

#define WARPWAVE_ENUMERATOR(name) name,
enum class Format : std::uint8_t { WARPWAVE_FORMATS(WARPWAVE_ENUMERATOR) };
#undef WARPWAVE_ENUMERATOR

// rocprofv3's text tables.
struct TableSettings {
    enum class Unit : std::uint8_t { nsec, usec, msec, sec };

    bool has_total = false;
    bool has_each_domain = false;
    std::vector<std::string> groups;  // patterns of whole domain names
    Unit unit = Unit::nsec;
    std::string destination = "stderr";  // or stdout, or the end of a file's name

    bool is_wanted() const { return has_total || has_each_domain || !groups.empty(); }
    bool goes_to_file() const { return destination != "stderr" && destination != "stdout"; }
};

// rocprofv3 sizes Perfetto's buffers with these. We have none, and only report them.
struct PerfettoSettings {
    std::string backend = "inprocess";
    std::string fill_policy = "discard";
    std::uint64_t buffer_kib = 1'048'576;
    std::uint64_t shared_memory_kib = 64;
};

// What to make of traces.
struct Settings {
    std::set<Format> formats;
    analysis::Naming naming;
    bool has_statistics = false;  // *_stats.csv, and JSON's summary
    bool groups_by_queue = false;
    bool is_for_rocpd_command = false;  // whose files differ from rocprofv3's in small ways
    TableSettings tables;
    PerfettoSettings perfetto;
    std::string folder;  // -d and -o, with their placeholders
    std::string prefix;
};

// Writers replace their files, and throw an Error that names one which they cannot write.
struct Request {
    const analysis::Timeline& timeline;
    const Settings& settings;
    std::string prefix;  // of each file's path; its folder exists
};

}  // namespace warpwave::exports
