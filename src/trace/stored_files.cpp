#include "trace/stored_files.hpp"

#include <unistd.h>

#include "base/varint.hpp"
#include "records/definitions.hpp"
#include "trace/blocks.hpp"

namespace warpwave::trace {
namespace {

// It leaves the file's own position alone, which a reader or a forked child may be using.
void read_at(const File& file, std::uint64_t position, void* data, std::size_t size) {
    const ssize_t count = pread(file.descriptor(), data, size, static_cast<off_t>(position));
    if (count < 0) throw_errno("go back in", file.path());
    if (count != static_cast<ssize_t>(size)) throw Error("'" + file.path() + "' has shrunk");
}

}  // namespace

void StoredFiles::add(const records::Attachment& attachment, StoredFile::Piece place) {
    const Key key{attachment.kind, attachment.owner, attachment.name};
    StoredFile& file = files_[key];
    if (attachment.offset == 0 || file.pieces.empty()) file = {attachment.size_bytes};
    const bool fits = attachment.bytes.size() <= file.size_bytes - file.present_bytes;
    if (attachment.offset != file.present_bytes || !fits) return;
    file.present_bytes += attachment.bytes.size();
    file.pieces.push_back(place);
}

const StoredFile* StoredFiles::find(Kind kind, std::uint64_t owner, std::string_view name) const {
    const auto found = files_.find({kind, owner, std::string(name)});
    return found != files_.end() ? &found->second : nullptr;
}

std::vector<std::string> StoredFiles::names(Kind kind, std::uint64_t owner) const {
    std::vector<std::string> names;
    for (auto file = files_.lower_bound({kind, owner, ""}); file != files_.end(); ++file) {
        const auto& [its_kind, its_owner, name] = file->first;
        if (its_kind != kind || its_owner != owner) break;
        names.push_back(name);
    }
    return names;
}

std::vector<std::uint64_t> StoredFiles::owners(Kind kind) const {
    std::vector<std::uint64_t> owners;
    for (const auto& [key, file] : files_) {
        const auto& [its_kind, owner, name] = key;
        if (its_kind == kind && (owners.empty() || owners.back() != owner)) owners.push_back(owner);
    }
    return owners;
}

std::string_view StoredFiles::block_at(std::uint64_t position) {
    if (position == cached_position_) return cached_block_;
    cached_position_ = 0;
    std::uint32_t length = 0;
    read_at(trace_, position, &length, sizeof length);
    if (!is_block_length(length)) throw Error("'" + trace_.path() + "' has changed");
    std::string compressed(length, '\0');
    read_at(trace_, position + sizeof length, compressed.data(), length);
    decompress_block(compressed, cached_block_);
    cached_position_ = position;
    return cached_block_;
}

void StoredFiles::read(const StoredFile& file, const std::function<void(std::string_view)>& take) {
    for (const StoredFile::Piece& piece : file.pieces) {
        std::string_view in = block_at(piece.block_position);
        in.remove_prefix(std::min<std::size_t>(piece.position, in.size()));
        const std::optional<records::Definition> definition = records::decode(take_sized(in));
        const auto* attachment =
            definition ? std::get_if<records::Attachment>(&*definition) : nullptr;
        if (attachment == nullptr) throw Error("'" + trace_.path() + "' has changed");
        take(attachment->bytes);
    }
}

}  // namespace warpwave::trace
