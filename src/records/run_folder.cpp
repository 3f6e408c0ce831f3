#include "records/run_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <set>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "base/process.hpp"
#include "records/orders.hpp"

namespace warpwave::records {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view folder_pattern = "warpwave-XXXXXX";

constexpr std::array topic_settings{&Settings::cuda_inner_calls, &Settings::cuda_getters,
                                    &Settings::kernels,          &Settings::copies,
                                    &Settings::allocations,      &Settings::scratch_memory};
static_assert(topic_settings.size() + family_count <= 32);

std::vector<std::string> places() {
    const std::string chosen = environment_variable(run_root_variable);
    if (!chosen.empty()) return {chosen};
    std::vector<std::string> usual{"/dev/shm", environment_variable("XDG_RUNTIME_DIR"),
                                   environment_variable("TMPDIR"), "/tmp"};
    std::erase(usual, "");
    return usual;
}

std::vector<std::string> run_folders_in(const std::string& place) {
    std::vector<std::string> folders;
    std::error_code ignored;
    for (const std::string& name : names_in(place)) {
        if (name.size() != folder_pattern.size() || !name.starts_with("warpwave-")) continue;
        const std::string path = fs::canonical(place, ignored) / name;
        struct stat status {};
        const bool is_private = lstat(path.c_str(), &status) == 0 && status.st_uid == geteuid() &&
                                (status.st_mode & (S_IFMT | 0777)) == (S_IFDIR | 0700);
        if (is_private && access(orders_path(path).c_str(), F_OK) == 0) folders.push_back(path);
    }
    return folders;
}

// What may still be recovered is kept for a day.
bool is_leftover(const std::string& folder) {
    if (collector_is_alive(folder) || is_locked(orders_path(folder))) return false;
    const OrdersFile orders(folder);
    if (orders->is_hosted && orders->attachment == 0) return true;
    bool has_records = !names_in(unfinished_path(folder)).empty();
    for (const std::string& name : names_in(folder)) {
        if (!name.ends_with(stream_suffix)) continue;
        if (is_locked(fs::path(folder) / name)) return false;
        has_records = true;
    }
    const auto age = fs::file_time_type::clock::now() - fs::last_write_time(folder);
    return !has_records || age > std::chrono::hours(24);
}

void remove_leftovers(const std::string& place) {
    for (const std::string& folder : run_folders_in(place)) {
        try {
            if (is_leftover(folder)) fs::remove_all(folder);
        } catch (const std::runtime_error&) {
            // It is another version's, or has just been removed.
        }
    }
}

}  // namespace

std::string make_run_folder(std::uint64_t wanted_bytes) {
    const auto has_room = [wanted_bytes](const std::string& place) {
        struct statvfs space {};
        return statvfs(place.c_str(), &space) == 0 &&
               space.f_bavail * space.f_frsize >= wanted_bytes;
    };
    std::vector<std::string> choices = places();
    std::stable_partition(choices.begin(), choices.end(), has_room);
    for (const std::string& place : choices) {
        remove_leftovers(place);
        std::string path = fs::absolute(place) / folder_pattern;
        if (mkdtemp(path.data()) != nullptr) return path;
    }
    throw_errno("create a folder for the run in", choices.back());
}

std::vector<std::string> find_run_folders() {
    std::set<std::string> folders;
    for (const std::string& place : places()) {
        for (std::string& folder : run_folders_in(place)) folders.insert(std::move(folder));
    }
    return {folders.begin(), folders.end()};
}

bool is_locked(const std::string& path) {
    try {
        return File(path, O_RDONLY).is_locked_elsewhere();
    } catch (const Error&) {
        return access(path.c_str(), R_OK) == 0;  // we may just be out of descriptors
    }
}

bool collector_is_alive(const std::string& run_folder) {
    return is_locked(settings_path(run_folder));
}

std::uint32_t Settings::topics() const {
    std::uint32_t bits = traced_families << topic_settings.size();
    for (std::size_t index = 0; index < topic_settings.size(); ++index) {
        if (this->*topic_settings[index]) bits |= 1U << index;
    }
    return bits;
}

void Settings::set_topics(std::uint32_t topics) {
    traced_families = topics >> topic_settings.size();
    for (std::size_t index = 0; index < topic_settings.size(); ++index) {
        this->*topic_settings[index] = (topics >> index & 1) != 0;
    }
}

}  // namespace warpwave::records
