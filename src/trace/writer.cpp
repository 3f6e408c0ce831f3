#include "trace/writer.hpp"

#include <fcntl.h>
#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <cstring>

#include "base/varint.hpp"
#include "trace/columns.hpp"
#include "trace/format.hpp"

namespace warpwave::trace {

Writer::Writer(const std::string& path, Start start)
    : file_(path, O_WRONLY | O_APPEND | (start == Start::in_new_file ? O_CREAT | O_EXCL : 0)),
      compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx),
      size_bytes_(start == Start::in_new_file ? header_bytes : file_.size()) {
    // The collector must keep up with the program, and higher levels gain little on columns.
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, 1);
    // Durations are noise in a narrow range: short matches in them are slow and save nothing.
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_targetLength, 32);
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
    if (start == Start::after_last_block) return;
    std::string header(magic);
    header.append(reinterpret_cast<const char*>(&format_version), sizeof format_version);
    file_.write(header);
}

void Writer::define(const records::Definition& definition) {
    constexpr std::size_t full_block_bytes = 1 << 20;
    if (definitions_.empty()) append_varint(definitions_, definitions_block);
    append_sized(definitions_, records::encode(definition));
    if (definitions_.size() >= full_block_bytes) flush();
}

void Writer::write_events(records::EventKind kind, std::span<const std::byte> events) {
    if (events.empty()) return;
    flush();
    const records::Schema& schema = records::schema_of(kind);
    contents_.clear();
    append_varint(contents_, first_event_block + number(kind));
    append_varint(contents_, events.size() / schema.record_bytes);
    encode_columns(schema, events, contents_);
    write_block(contents_);
}

void Writer::copy_blocks(const File& from, std::uint64_t offset, std::uint64_t size_bytes) {
    constexpr std::uint64_t piece_bytes = 1 << 20;
    flush();
    if (lseek(from.descriptor(), static_cast<off_t>(offset), SEEK_SET) < 0) {
        throw_errno("read", from.path());
    }
    for (std::uint64_t left = size_bytes; left > 0; left -= compressed_.size()) {
        compressed_.resize(std::min(left, piece_bytes));
        if (from.read(compressed_.data(), compressed_.size()) < compressed_.size()) {
            throw Error("'" + from.path() + "' is shorter than it was");
        }
        file_.write(compressed_);
    }
    size_bytes_ += size_bytes;
}

void Writer::cut_back() {
    definitions_.clear();
    if (ftruncate(file_.descriptor(), static_cast<off_t>(size_bytes_)) != 0) {
        throw_errno("write", file_.path());
    }
}

void Writer::flush() {
    if (definitions_.empty()) return;
    write_block(definitions_);
    definitions_.clear();
}

void Writer::close() {
    flush();
    file_.close();
}

void Writer::write_block(std::string_view contents) {
    std::uint32_t length = 0;
    compressed_.resize(sizeof length + ZSTD_compressBound(contents.size()));
    const std::size_t size =
        ZSTD_compress2(compressor_.get(), compressed_.data() + sizeof length,
                       compressed_.size() - sizeof length, contents.data(), contents.size());
    if (ZSTD_isError(size) != 0) {
        throw Error("cannot compress '" + file_.path() + "': " + ZSTD_getErrorName(size));
    }
    length = static_cast<std::uint32_t>(size);
    std::memcpy(compressed_.data(), &length, sizeof length);
    file_.write({compressed_.data(), sizeof length + size});
    size_bytes_ += sizeof length + size;
}

}  // namespace warpwave::trace
