#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "base/file.hpp"
#include "records/definitions.hpp"

struct ZSTD_CCtx_s;

namespace warpwave::trace {

// Writes a .wwt file. Failures throw an Error; what was written until then stays readable.
class Writer {
  public:
    enum class Start : bool { in_new_file, after_last_block };

    // A new file must not exist yet.
    explicit Writer(const std::string& path, Start start = Start::in_new_file);

    // Definitions are held back until the next events or flush, to share a block.
    void define(const records::Definition& definition);

    // Writes one block of at most max_block_records events.
    void write_events(records::EventKind kind, std::span<const std::byte> events);

    // Copies whole blocks from another trace.
    void copy_blocks(const File& from, std::uint64_t offset, std::uint64_t size_bytes);

    void flush();
    void close();

    // Of the header and the whole blocks.
    std::uint64_t size_bytes() const { return size_bytes_; }

    // After a failure, removes what it left of a block. That may make room for a few last words.
    void cut_back();

  private:
    void write_block(std::string_view contents);

    File file_;
    std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> compressor_;
    std::uint64_t size_bytes_;
    std::string definitions_;
    std::string contents_;
    std::string compressed_;
};

}  // namespace warpwave::trace
