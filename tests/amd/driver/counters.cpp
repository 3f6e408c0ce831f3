#include "counters.hpp"

#include <cerrno>
#include <cstdlib>
#include <map>
#include <string_view>

namespace stand_in {
namespace {

constexpr uint32_t waves_event = 4;

uint64_t parts(uint64_t whole, uint64_t part) { return (whole + part - 1) / part; }

uint64_t waves_on(uint32_t engine, const hsa_kernel_dispatch_packet_t& kernel) {
    const uint64_t workgroups = parts(kernel.grid_size_x, kernel.workgroup_size_x) *
                                parts(kernel.grid_size_y, kernel.workgroup_size_y) *
                                parts(kernel.grid_size_z, kernel.workgroup_size_z);
    const uint64_t items =
        uint64_t{kernel.workgroup_size_x} * kernel.workgroup_size_y * kernel.workgroup_size_z;
    return parts(workgroups - engine, shader_engines) * parts(items, 64);
}

bool counts_waves(const Selection& what) {
    return what.block == Block::sq && what.event == waves_event && what.accumulation == 0;
}

uint64_t amount(const Selection& what, const hsa_kernel_dispatch_packet_t& kernel) {
    const uint64_t waves = waves_on(what.engine, kernel);
    const uint64_t weight = uint64_t{what.event} * (what.instance + 1);
    if (counts_waves(what)) return waves;
    if (what.accumulation != 0) return waves * (what.accumulation == 1 ? 25 : 100);
    if (what.block == Block::grbm) return 1000;
    if (what.block != Block::tcc) return waves * weight;
    return weight * kernel.grid_size_x * kernel.grid_size_y * kernel.grid_size_z;
}

}  // namespace

bool Counters::execute(Memory& memory, uint64_t address) {
    if (memory.at<uint32_t>(address) != CounterCommand::own_mark) return false;
    const auto& command = memory.at<CounterCommand>(address);
    const std::lock_guard lock(mutex_);
    is_running_ = command.action != CounterCommand::Action::stop;
    if (command.action == CounterCommand::Action::start) registers_.clear();
    for (uint64_t index = 0; index < command.register_count; ++index) {
        if (command.action == CounterCommand::Action::start) {
            registers_.push_back(
                {memory.at<Selection>(address + sizeof command + index * sizeof(Selection))});
        } else if (command.action == CounterCommand::Action::read) {
            memory.at<uint64_t>(command.output_address + index * sizeof(uint64_t)) =
                index < registers_.size() ? registers_[index].value : 0;
        }
    }
    return command.action == CounterCommand::Action::start;
}

void Counters::count(const hsa_kernel_dispatch_packet_t& kernel, Moment moment,
                     bool is_queue_counted) {
    const std::lock_guard lock(mutex_);
    if (!is_running_) return;
    for (auto& [what, value] : registers_) {
        const bool follows_queues = what.block == Block::sq || what.block == Block::ta;
        if (follows_queues && !is_queue_counted && !counts_all_queues_) continue;
        if (counts_waves(what) == (moment == Moment::start)) value += amount(what, kernel);
    }
}

// KFD_STAND_IN_PROFILER chooses another driver than AMD's own for a privileged process.
int Counters::control(unsigned request_number, uint32_t* arguments) {
    const char* const variable = std::getenv("KFD_STAND_IN_PROFILER");
    const std::string_view driver = variable != nullptr ? variable : "";
    const bool is_linuxs = driver == "linux";
    if (driver == "absent" || request_number != (is_linuxs ? 0x28 : 0x86)) return EINVAL;
    uint32_t* const settings = arguments + (is_linuxs ? 1 : 2);
    if (arguments[0] == 2) return settings[0] = 1, 0;  // the version
    if (driver == "unprivileged") return EPERM;
    if (driver == "busy") return EBUSY;
    Counters& gpu = counters_of(settings[0]);
    const std::lock_guard lock(gpu.mutex_);
    if (gpu.is_locked_ == (settings[1] == 1)) return gpu.is_locked_ ? EALREADY : EINVAL;
    gpu.is_locked_ = settings[1] == 1;
    gpu.counts_all_queues_ = settings[2] == 1;
    return 0;
}

bool Counters::is_running() {
    const std::lock_guard lock(mutex_);
    return is_running_;
}

Counters& counters_of(uint32_t gpu_id) {
    static auto& mutex = *new std::mutex;
    static auto& by_gpu = *new std::map<uint32_t, Counters>;
    const std::lock_guard lock(mutex);
    return by_gpu[gpu_id];
}

}  // namespace stand_in
