#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace warpwave {

// An open file that is closed on exec. Failures throw an Error that names it.
class File {
  public:
    File(const std::string& path, int open_flags, unsigned mode = 0666);
    // Takes over a descriptor; `name` is for messages.
    File(int descriptor, std::string name) : descriptor_(descriptor), path_(std::move(name)) {}
    // Neither has a name in any folder. `name` is for messages.
    static File in_memory(const char* name);
    static File unlinked(const std::string& folder, std::string name);

    File(File&& other) noexcept
        : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
    File& operator=(File&&) = delete;
    ~File();

    int descriptor() const { return descriptor_; }
    const std::string& path() const { return path_; }
    std::size_t size() const;

    // Reads less than `size` only at the end of the file.
    std::size_t read(void* data, std::size_t size) const;
    void write(std::string_view bytes) const;

    // Takes the room now, so that a mapping of the file cannot raise SIGBUS when the disk is full.
    // Returns an errno value.
    int reserve(std::size_t size) const;

    // Reports errors that network file systems hold back until now.
    void close();

    // The lock lasts until the file is closed and every mapping of it is gone, so it tells other
    // processes that its holder is alive.
    void lock() const;
    // False if another process holds it.
    bool try_lock() const;
    bool is_locked_elsewhere() const;

  private:
    int descriptor_;
    std::string path_;
};

// A shared, writable mapping of a whole file.
class Mapping {
  public:
    enum class InChild : bool { absent, inherited };

    explicit Mapping(const File& file, InChild in_child = InChild::absent);
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping();

    char* data() const { return data_; }
    std::size_t size() const { return size_; }

  private:
    std::size_t size_;
    char* data_;
};

// The contents, or their first `max_bytes`. Nothing if the file cannot be read.
std::optional<std::string> read_small_file(const std::string& path,
                                           std::size_t max_bytes = 16 << 20);

// $TMPDIR, or else /tmp.
std::string temporary_folder();

// What follows the last slash.
inline std::string_view file_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

}  // namespace warpwave
