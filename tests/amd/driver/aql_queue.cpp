// The command processor: kernel dispatches, barriers, commands and requests for scratch memory.

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>

#include <algorithm>
#include <list>
#include <string>

#include "blit_kernels.hpp"
#include "counters.hpp"
#include "kernel_names.hpp"
#include "pm4.hpp"
#include "program_kernels.hpp"
#include "queue.hpp"
#include "sampling.hpp"
#include "support.hpp"

namespace stand_in {
namespace {

constexpr uint64_t shortest_kernel_ns = 2000;

// What the queue's inactive signal tells ROCr, which answers by setting it to zero.
constexpr int64_t scratch_is_too_small = 1;
constexpr int64_t scratch_can_be_freed = 512;

// AMD's packet that waits until a signal's value meets a condition.
struct BarrierValuePacket {
    static constexpr uint8_t own_format = 2;

    uint16_t header;
    uint8_t format;
    hsa_signal_t signal;
    int64_t reference;
    int64_t mask;
    uint32_t condition;
};

union Packet {
    hsa_kernel_dispatch_packet_t dispatch;  // every type has its header and completion signal
    hsa_barrier_and_packet_t barrier;
    BarrierValuePacket barrier_value;
    CommandPacket commands;
};

unsigned type_of(uint16_t header) { return header & 0xffU; }
bool waits_for_earlier_packets(uint16_t header) {
    return (header >> HSA_PACKET_HEADER_BARRIER & 1) != 0;
}

class AqlQueue final : public Queue {
  public:
    AqlQueue(Memory& memory, Events& events, const kfd_ioctl_create_queue_args& request)
        : memory_(memory),
          events_(events),
          counters_(counters_of(request.gpu_id)),
          sampling_(sampling_of(request.gpu_id)),
          id_(request.queue_id),
          doorbell_(memory.doorbell(request.doorbell_offset)),
          state_(memory.at<amd_queue_t>(request.read_pointer_address -
                                        offsetof(amd_queue_t, read_dispatch_id))),
          ring_(&memory.at<Packet>(request.ring_base_address), request.ring_size / sizeof(Packet)) {
    }

    bool advance() override { return finish_dispatch() || start_packet(); }

    void sample(std::span<const Wave> waves) override {
        for (const Dispatch& dispatch : in_flight_) sample(dispatch, waves);
    }

  private:
    struct Dispatch {
        hsa_kernel_dispatch_packet_t packet;
        std::string kernel;
        uint64_t start_ticks;
        uint32_t ring_slot;
        ProgramKernels::Ticket ticket;
    };

    void sample(const Dispatch& dispatch, std::span<const Wave> waves) {
        if (waves.empty()) return;
        constexpr uint64_t place_of_entry_offset = 16;
        const hsa_kernel_dispatch_packet_t& packet = dispatch.packet;
        const WaveOrigin origin{packet.kernel_object + memory_.at<int64_t>(packet.kernel_object +
                                                                           place_of_entry_offset),
                                {(packet.grid_size_x - 1) / packet.workgroup_size_x,
                                 (packet.grid_size_y - 1) / packet.workgroup_size_y,
                                 (packet.grid_size_z - 1) / packet.workgroup_size_z},
                                id_,
                                dispatch.ring_slot};
        for (const Wave& wave : waves) sampling_.trap(memory_, events_, origin, wave);
    }

    bool start_packet() {
        Packet* slot = next_packet();
        if (slot == nullptr || is_waiting_for_runtime()) return false;
        const Packet packet = *slot;
        const uint16_t header = packet.dispatch.header;
        if (waits_for_earlier_packets(header) && !in_flight_.empty()) return false;
        if (start_ticks_ == 0) start_ticks_ = gpu_ticks();
        if (!is_ready(packet)) return false;

        store(slot->dispatch.header, uint16_t{HSA_PACKET_TYPE_INVALID});
        store(state_.read_dispatch_id, state_.read_dispatch_id + 1);
        if (type_of(header) == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
            Dispatch dispatch{packet.dispatch, kernel_name(memory_, packet.dispatch.kernel_object),
                              gpu_ticks(), static_cast<uint32_t>(slot - ring_.data())};
            counters_.count(packet.dispatch, Counters::Moment::start, is_counted_);
            dispatch.ticket = program_kernels().start(dispatch.kernel, arguments_of(dispatch));
            in_flight_.push_back(std::move(dispatch));
        } else {
            if (type_of(header) == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
                packet.commands.format == CommandPacket::own_format) {
                is_counted_ |= counters_.execute(memory_, packet.commands.address);
                execute_pm4(memory_, packet.commands.address, packet.commands.word_count);
            }
            complete(packet.dispatch.completion_signal, start_ticks_);
        }
        start_ticks_ = 0;
        met_dependencies_ = 0;
        return true;
    }

    // Packets are fetched only once the doorbell has rung for them.
    Packet* next_packet() {
        if (__atomic_exchange_n(&doorbell_, silent_doorbell, __ATOMIC_ACQ_REL) != silent_doorbell) {
            announced_ = load(state_.write_dispatch_id);
            if (announced_ - state_.read_dispatch_id + 2 >= ring_.size()) {
                program_kernels().note_full_queue();
            }
        }
        if (state_.read_dispatch_id >= announced_) return nullptr;
        Packet& slot = ring_[state_.read_dispatch_id % ring_.size()];
        return type_of(load(slot.dispatch.header)) == HSA_PACKET_TYPE_INVALID ? nullptr : &slot;
    }

    bool is_ready(const Packet& packet) {
        switch (const unsigned type = type_of(packet.dispatch.header)) {
            case HSA_PACKET_TYPE_KERNEL_DISPATCH:
                return has_scratch_for(packet.dispatch);
            case HSA_PACKET_TYPE_BARRIER_AND:
                return count_unmet_dependencies(packet.barrier) == 0;
            case HSA_PACKET_TYPE_BARRIER_OR:
                return count_unmet_dependencies(packet.barrier) == 0 || met_dependencies_ != 0;
            case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
                return packet.barrier_value.format != BarrierValuePacket::own_format ||
                       is_met(packet.barrier_value);
            default:
                fault("unknown AQL packet type", type);
        }
    }

    // A dependency that has been seen at zero stays met.
    int count_unmet_dependencies(const hsa_barrier_and_packet_t& barrier) {
        int unmet = 0;
        for (size_t index = 0; index < std::size(barrier.dep_signal); ++index) {
            const hsa_signal_t dependency = barrier.dep_signal[index];
            if (dependency.handle == 0 || (met_dependencies_ >> index & 1) != 0) continue;
            if (value_of(dependency) == 0) {
                met_dependencies_ |= 1U << index;
            } else {
                ++unmet;
            }
        }
        return unmet;
    }

    bool is_met(const BarrierValuePacket& barrier) {
        if (barrier.signal.handle == 0) return true;
        const int64_t value = value_of(barrier.signal) & barrier.mask;
        switch (barrier.condition) {
            case HSA_SIGNAL_CONDITION_EQ:
                return value == barrier.reference;
            case HSA_SIGNAL_CONDITION_NE:
                return value != barrier.reference;
            case HSA_SIGNAL_CONDITION_LT:
                return value < barrier.reference;
            default:
                return value >= barrier.reference;
        }
    }

    bool has_scratch_for(const hsa_kernel_dispatch_packet_t& dispatch) {
        if (dispatch.private_segment_size == 0) return true;
        if (dispatch.private_segment_size <= load(state_.scratch_wave64_lane_byte_size)) {
            return in_flight_.empty() || !has_scratch_on_loan();
        }
        if (in_flight_.empty()) tell_runtime(scratch_is_too_small);
        return false;
    }

    // ROCr lends a large scratch area for one dispatch only.
    bool has_scratch_on_loan() const {
        return (load(state_.queue_properties) & AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE) != 0;
    }

    void tell_runtime(int64_t message) {
        auto& signal = memory_.at<amd_signal_t>(state_.queue_inactive_signal.handle);
        unanswered_ = message;
        store(signal.value, message);
        if (signal.event_mailbox_ptr != 0) events_.set(signal.event_id);
    }

    bool is_waiting_for_runtime() {
        if (unanswered_ == 0) return false;
        if (value_of(state_.queue_inactive_signal) != 0) return true;
        if (unanswered_ == scratch_can_be_freed && has_scratch_on_loan()) return true;
        unanswered_ = 0;
        return false;
    }

    const std::byte* arguments_of(const Dispatch& dispatch) {
        const auto address = reinterpret_cast<uint64_t>(dispatch.packet.kernarg_address);
        return address == 0 ? nullptr : memory_.bytes(address, 1);
    }

    // Gives whether it has ended.
    bool run(const Dispatch& dispatch) {
        if (program_kernels().is_held(dispatch.kernel, dispatch.ticket)) return false;
        const std::byte* const arguments = arguments_of(dispatch);
        if (!is_blit_kernel(dispatch.kernel))
            return program_kernels().run(dispatch.kernel, arguments);
        run_blit_kernel(memory_, dispatch.kernel, dispatch.packet.kernel_object, arguments);
        return true;
    }

    bool finish_dispatch() {
        const auto dispatch =
            std::ranges::find_if(in_flight_, [this](const Dispatch& one) { return run(one); });
        if (dispatch == in_flight_.end()) return false;
        const hsa_kernel_dispatch_packet_t& packet = dispatch->packet;
        counters_.count(packet, Counters::Moment::end, is_counted_);
        sample(*dispatch, program_kernels().last_waves_of(dispatch->kernel));
        while (gpu_ticks() < dispatch->start_ticks + shortest_kernel_ns / gpu_tick_ns) {
        }
        if (packet.private_segment_size != 0 && has_scratch_on_loan()) {
            tell_runtime(scratch_can_be_freed);
        }
        complete(packet.completion_signal, dispatch->start_ticks);
        in_flight_.erase(dispatch);
        return true;
    }

    void complete(hsa_signal_t handle, uint64_t start_ticks) {
        if (handle.handle == 0) return;
        auto& signal = memory_.at<amd_signal_t>(handle.handle);
        if ((load(state_.queue_properties) & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING) != 0) {
            signal.start_ts = start_ticks;
            signal.end_ts = gpu_ticks();
        }
        // Its owner may destroy the signal as soon as the value changes.
        const uint32_t event = signal.event_mailbox_ptr != 0 ? signal.event_id : 0;
        __atomic_fetch_sub(&signal.value, 1, __ATOMIC_ACQ_REL);
        if (event != 0) events_.set(event);
    }

    int64_t value_of(hsa_signal_t signal) {
        return load(memory_.at<amd_signal_t>(signal.handle).value);
    }

    Memory& memory_;
    Events& events_;
    Counters& counters_;
    bool is_counted_ = false;
    Sampling& sampling_;
    uint32_t id_;  // which is also that of its doorbell
    uint64_t& doorbell_;
    amd_queue_t& state_;
    std::span<Packet> ring_;
    uint64_t announced_ = 0;
    int64_t unanswered_ = 0;
    std::list<Dispatch> in_flight_;
    // Of the packet at the head of the ring.
    uint64_t start_ticks_ = 0;
    unsigned met_dependencies_ = 0;
};

}  // namespace

std::unique_ptr<Queue> make_aql_queue(Memory& memory, Events& events,
                                      const kfd_ioctl_create_queue_args& request) {
    return std::make_unique<AqlQueue>(memory, events, request);
}

}  // namespace stand_in
