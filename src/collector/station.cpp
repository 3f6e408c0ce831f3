#include "collector/station.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "records/run_folder.hpp"

namespace warpwave::collector {
namespace {

using records::OrdersFile;

File lock_settings(const std::string& folder, Station::Owner owner, std::string_view settings) {
    const int creation = owner == Station::Owner::we ? O_CREAT | O_EXCL : 0;
    File file(records::settings_path(folder), O_WRONLY | creation, 0600);
    if (!file.try_lock()) throw Error("another warpwave is attached to it");
    file.write(settings);
    return file;
}

}  // namespace

RunFolder::RunFolder(std::uint64_t wanted_bytes) : path_(records::make_run_folder(wanted_bytes)) {}

RunFolder::~RunFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

Station::Station(std::string folder, Owner owner, std::string_view settings)
    : folder_(std::move(folder)),
      settings_(lock_settings(folder_, owner, settings)),
      orders_(owner == Owner::we ? OrdersFile(folder_, OrdersFile::Creator::collector)
                                 : OrdersFile(folder_)) {
    if (owner == Owner::we) return;
    orders_->is_on = 0;
    orders_->attachment = orders_->serial + 1;
}

// A host that has ended left its folder to us.
Station::~Station() {
    if (orders_->is_hosted == 0) return;
    orders_->attachment = 0;
    order(false, orders_->topics);
    std::error_code ignored;
    if (!host_is_alive()) std::filesystem::remove_all(folder_, ignored);
}

std::vector<std::string> Station::arrivals() {
    std::vector<std::string> paths;
    for (const std::string& name : names_in(folder_)) {  // which start with the time
        if (!name.ends_with(records::stream_suffix) && !name.ends_with(records::failure_suffix)) {
            continue;
        }
        const auto [path, is_new] = seen_.insert(folder_ + "/" + name);
        if (is_new) paths.push_back(*path);
    }
    return paths;
}

void Station::remove(const std::string& arrival) {
    if (unlink(arrival.c_str()) == 0) seen_.erase(arrival);
}

std::uint32_t Station::order(bool is_on, std::uint32_t topics) {
    orders_->topics = topics;
    orders_->is_on = is_on;
    return orders_.announce();
}

bool Station::is_last_order_heard() const {
    return orders_->is_hosted == 0 || orders_->last_heard == orders_->serial || !host_is_alive();
}

bool Station::host_is_alive() const {
    return orders_->is_hosted != 0 && records::is_locked(records::orders_path(folder_));
}

}  // namespace warpwave::collector
