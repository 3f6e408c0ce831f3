#pragma once

#include <set>
#include <string>
#include <vector>

#include "records/orders.hpp"

namespace warpwave::collector {

// A private folder on memory-backed storage, removed with all that is in it.
class RunFolder {
  public:
    explicit RunFolder(std::uint64_t wanted_bytes);
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;
    ~RunFolder();

    const std::string& path() const { return path_; }

  private:
    std::string path_;
};

// A run folder of which we are the collector: our own, or that of a program that we attach to.
class Station {
  public:
    enum class Owner : bool { we, host };

    // Throws an Error if a host has a collector already.
    Station(std::string folder, Owner owner, std::string_view settings = {});
    Station(const Station&) = delete;
    Station& operator=(const Station&) = delete;
    ~Station();

    // The streams and marks of failure that have come since the last call, oldest first.
    std::vector<std::string> arrivals();
    void remove(const std::string& arrival);

    // Gives the order's serial.
    std::uint32_t order(bool is_on, std::uint32_t topics);
    std::uint32_t last_order() const { return orders_->serial; }

    // A host that has no stream yet must have heard it, or have ended.
    bool is_last_order_heard() const;
    bool host_is_alive() const;

  private:
    std::string folder_;
    File settings_;
    records::OrdersFile orders_;
    std::set<std::string> seen_;
};

}  // namespace warpwave::collector
