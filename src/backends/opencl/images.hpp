#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

// The ELF files in this process. PoCL makes one for each kernel and local size as that is first
// launched, and from version 7 unloads all but the 128 that it used last.
namespace warpwave::opencl {

struct Image {
    std::string path;
    std::uint64_t load_address = 0;
    std::uint64_t load_bytes = 0;
    std::uint64_t first_address = 0;  // what the file calls its load address

    // These two are empty for a library.
    std::string kernel;
    std::string bytes;  // read as it is first sampled, for PoCL may delete the file
};

// One thread at a time may use it.
class Images {
  public:
    // Catches up with the loader. The functions below go by that, for samples taken since the last.
    void refresh();

    // Null if the address is in no file.
    std::shared_ptr<const Image> find(std::uint64_t address);

    // Whether so much has come and gone that the address may have been another kernel's.
    bool is_in_doubt(std::uint64_t address) const;

    // A child that is forked during a refresh could never load a library.
    static void prepare_for_forks();

  private:
    struct Entry {
        std::shared_ptr<Image> image;
        bool is_new = true;
        bool is_read = false;
    };
    using Table = std::map<std::uint64_t, Entry>;  // by end address

    Table table_;
    std::uint64_t load_count_ = 0;
    std::uint64_t unload_count_ = 0;
    bool has_turned_over_ = false;
};

}  // namespace warpwave::opencl
