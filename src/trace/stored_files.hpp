#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "records/code.hpp"

namespace warpwave::trace {

// Where the pieces of one attached file are in its trace.
struct StoredFile {
    struct Piece {
        std::uint64_t block_position = 0;  // in the trace
        std::uint32_t position = 0;        // of its definition, in the block's content
    };

    std::uint64_t size_bytes = 0;
    std::uint64_t present_bytes = 0;  // up to the first piece that is missing
    std::vector<Piece> pieces;

    bool is_whole() const { return present_bytes == size_bytes; }
};

// The files that are attached to a trace. Their contents stay there until they are asked for.
class StoredFiles {
  public:
    using Kind = records::Attachment::Kind;

    explicit StoredFiles(const File& trace) : trace_(trace) {}

    void add(const records::Attachment& attachment, StoredFile::Piece place);

    // Null if there is none.
    const StoredFile* find(Kind kind, std::uint64_t owner, std::string_view name = {}) const;

    std::vector<std::string> names(Kind kind, std::uint64_t owner) const;
    std::vector<std::uint64_t> owners(Kind kind) const;

    // Gives the pieces in order. Throws an Error if the trace cannot be read again.
    void read(const StoredFile& file, const std::function<void(std::string_view)>& take);

  private:
    using Key = std::tuple<Kind, std::uint64_t, std::string>;

    std::string_view block_at(std::uint64_t position);

    const File& trace_;
    std::map<Key, StoredFile> files_;
    std::uint64_t cached_position_ = 0;
    std::string cached_block_;
};

}  // namespace warpwave::trace
