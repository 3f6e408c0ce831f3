#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/image.hpp"

namespace warpwave::symbols {

constexpr std::size_t most_source_bytes = 4 << 20;           // of one file
constexpr std::size_t most_bytes_of_all_sources = 64 << 20;  // in one trace

// Without a byte order mark, and without the line ends, which may be LF, CRLF or CR.
std::vector<std::string_view> lines_of(std::string_view text);

// What a compiler noted of the files that it read: nvcc their sizes, and clang their MD5 sums.
class SourceStamps {
  public:
    SourceStamps() = default;

    // It takes what it can understand.
    explicit SourceStamps(const Image& image);

    // True also if nothing is known of the file.
    bool match(std::string_view path, std::string_view text) const;

  private:
    struct Stamp {
        std::uint64_t size_bytes = 0;
        std::string_view md5;
    };
    class Cursor;

    void read_unit(const Image& image, std::string_view unit);
    void read_old_files(Cursor& in);
    void read_entries(const Image& image, Cursor& in);

    std::multimap<std::string_view, Stamp> stamps_;  // by the last part of the path
};

// Nothing if the file is not there. Throws an Error with the reason if it is not fit to be stored.
std::optional<std::string> read_source(const std::string& path, std::uint32_t last_line,
                                       const SourceStamps& stamps);

}  // namespace warpwave::symbols
