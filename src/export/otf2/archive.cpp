#include "export/otf2/archive.hpp"

#include <cstdarg>
#include <filesystem>

#include "base/error.hpp"

namespace warpwave::exports::otf2 {
namespace {

namespace fs = std::filesystem;

constexpr const char* draft_name = "results";

// libotf2 would print its errors. Nor may it go on after one: it returns success for some, and
// after a failed write it frees its buffer twice. So we unwind through it, and never close that
// archive.
OTF2_ErrorCode throw_error(void* path, const char* /*file*/, std::uint64_t /*line*/,
                           const char* /*function*/, OTF2_ErrorCode code, const char* /*format*/,
                           va_list /*arguments*/) {
    const int system_code = errno;
    if (code <= OTF2_SUCCESS) return code;  // a warning
    const bool is_of_system =
        system_code != 0 && (code < OTF2_ERROR_INVALID_CALL || code == OTF2_ERROR_FILE_INTERACTION);
    throw Error("cannot write '" + *static_cast<const std::string*>(path) + "': " +
                (is_of_system ? describe_errno(system_code) : OTF2_Error_GetDescription(code)));
}

OTF2_FlushType always_flush(void* /*data*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                            void* /*writer*/, bool /*is_last*/) {
    return OTF2_FLUSH;
}

// A writer that is refused a second chunk writes out its first. Left alone, it takes 128 MiB.
void* lend_chunk(void* chunk, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/, void** lent,
                 std::uint64_t size) {
    if (*lent != nullptr) return nullptr;
    auto& bytes = *static_cast<std::vector<char>*>(chunk);
    bytes.resize(size);
    return *lent = bytes.data();
}

void take_chunk_back(void* /*chunk*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                     void** lent, bool /*is_last*/) {
    *lent = nullptr;
}

constexpr OTF2_FlushCallbacks flush_callbacks{always_flush, nullptr};
constexpr OTF2_MemoryCallbacks memory_callbacks{lend_chunk, take_chunk_back};

bool is_of_a_location(const fs::path& file) {
    const std::string stem = file.stem().string();
    return stem.find_first_not_of("0123456789") == std::string::npos &&
           (file.extension() == ".evt" || file.extension() == ".def");
}

[[noreturn]] void throw_for(const std::string& path, const fs::filesystem_error& error) {
    throw Error("cannot write '" + path + "': " + error.code().message());
}

}  // namespace

Archive::Archive(std::string stem)
    : stem_(std::move(stem)),
      anchor_path_(stem_ + ".otf2"),
      draft_(anchor_path_),
      attributes_(OTF2_AttributeList_New(), OTF2_AttributeList_Delete) {
    fs::path folder;
    try {
        fs::create_directory(draft_.path());
        folder = fs::canonical(draft_.path());  // libotf2 resolves ".." without regard to links
    } catch (const fs::filesystem_error& error) {
        throw_for(anchor_path_, error);
    }
    OTF2_Error_RegisterCallback(throw_error, &anchor_path_);
    archive_ =
        OTF2_Archive_Open(folder.c_str(), draft_name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_UNDEFINED_UINT64, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive_, &flush_callbacks, nullptr);
    OTF2_Archive_SetMemoryCallbacks(archive_, &memory_callbacks, &chunk_);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive_);
    OTF2_Archive_SetCreator(archive_, "warpwave");
    OTF2_Archive_OpenEvtFiles(archive_);
}

Archive::~Archive() { OTF2_Error_RegisterCallback(nullptr, nullptr); }

// A location without events gets its file too.
void Archive::move_on_to(OTF2_LocationRef location) {
    for (; begun_count_ <= location; ++begun_count_) {
        if (writer_ != nullptr) OTF2_Archive_CloseEvtWriter(archive_, writer_);
        writer_ = OTF2_Archive_GetEvtWriter(archive_, begun_count_);
    }
}

void Archive::write(OTF2_LocationRef location, std::uint64_t time_ns, const Event& event) {
    move_on_to(location);
    ++definitions_.locations[location].event_count;
    definitions_.cover(time_ns);
    if (event.category == OTF2_UNDEFINED_STRING) {
        OTF2_EvtWriter_Leave(writer_, nullptr, time_ns, event.region);
        return;
    }
    OTF2_AttributeList_AddStringRef(attributes_.get(), category_attribute, event.category);
    if (event.timing != OTF2_UNDEFINED_STRING) {
        OTF2_AttributeList_AddStringRef(attributes_.get(), timing_attribute, event.timing);
    }
    OTF2_EvtWriter_Enter(writer_, attributes_.get(), time_ns, event.region);
}

void Archive::describe(const std::string& text) {
    OTF2_Archive_SetDescription(archive_, text.c_str());
}

void Archive::close() {
    move_on_to(definitions_.locations.size() - 1);
    OTF2_Archive_CloseEvtWriter(archive_, writer_);
    OTF2_Archive_CloseEvtFiles(archive_);
    write_definitions();
    OTF2_Archive_Close(archive_);
    publish();
}

// Readers expect a file of definitions for each location, even if it has none.
void Archive::write_definitions() {
    OTF2_Archive_SetDefChunkSize(archive_, definitions_.chunk_bytes());
    OTF2_Archive_OpenDefFiles(archive_);
    for (OTF2_LocationRef location = 0; location < begun_count_; ++location) {
        OTF2_Archive_CloseDefWriter(archive_, OTF2_Archive_GetDefWriter(archive_, location));
    }
    OTF2_Archive_CloseDefFiles(archive_);
    OTF2_GlobalDefWriter* const writer = OTF2_Archive_GetGlobalDefWriter(archive_);
    definitions_.write(writer);
    OTF2_Archive_CloseGlobalDefWriter(archive_, writer);
}

// The anchor goes first and comes last, so no reader finds a mixture. Other files in the folder
// stay.
void Archive::publish() {
    const std::string drafted = draft_.path() + "/" + draft_name;
    try {
        fs::create_directory(stem_);
    } catch (const fs::filesystem_error& error) {
        throw_for(stem_, error);
    }
    try {
        fs::remove(anchor_path_);
        for (const fs::directory_entry& old : fs::directory_iterator(stem_)) {
            if (is_of_a_location(old.path())) fs::remove(old.path());
        }
        for (const fs::directory_entry& file : fs::directory_iterator(drafted)) {
            fs::rename(file.path(), stem_ / file.path().filename());
        }
        fs::rename(drafted + ".def", stem_ + ".def");
        fs::rename(drafted + ".otf2", anchor_path_);
    } catch (const fs::filesystem_error& error) {
        throw_for(anchor_path_, error);
    }
}

}  // namespace warpwave::exports::otf2
