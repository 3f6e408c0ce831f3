#include "records/orders.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

#include "base/error.hpp"
#include "records/run_folder.hpp"

namespace warpwave::records {
namespace {

std::string unready_path(const std::string& run_folder) { return orders_path(run_folder) + ".new"; }

File create_file(const std::string& run_folder) {
    File file(unready_path(run_folder), O_RDWR | O_CREAT | O_EXCL, 0600);
    errno = file.reserve(sizeof(Orders));
    if (errno != 0) throw_errno("make room in", run_folder);
    file.lock();
    return file;
}

}  // namespace

OrdersFile::OrdersFile(const std::string& run_folder)
    : mapping_(File(orders_path(run_folder), O_RDWR), Mapping::InChild::inherited) {
    if (mapping_.size() < sizeof(Orders) || (*this)->magic != Orders::expected_magic) {
        throw Error("'" + run_folder + "' belongs to another version of warpwave");
    }
}

OrdersFile::OrdersFile(const std::string& run_folder, Creator creator)
    : mapping_(create_file(run_folder), Mapping::InChild::inherited) {
    (*this)->magic = Orders::expected_magic;
    (*this)->is_hosted = creator == Creator::host;
    if (std::rename(unready_path(run_folder).c_str(), orders_path(run_folder).c_str()) != 0) {
        throw_errno("create", orders_path(run_folder));
    }
}

std::uint32_t OrdersFile::announce() const {
    const std::uint32_t serial = ++(*this)->serial;
    syscall(SYS_futex, &(*this)->serial, FUTEX_WAKE, INT_MAX);
    return serial;
}

void OrdersFile::wait_for_order_after(std::uint32_t serial, std::uint64_t timeout_ns) const {
    const timespec timeout = to_timespec(timeout_ns);
    syscall(SYS_futex, &(*this)->serial, FUTEX_WAIT, serial, &timeout);
}

}  // namespace warpwave::records
