// A program on HSA alone, with its own queue, packets and signals.

#include <hsa/hsa_ext_finalize.h>
#include <hsa/hsa_ext_image.h>

#include <algorithm>
#include <latch>
#include <numeric>

#include "amd/driver/control.hpp"
#include "hsa_device.hpp"

namespace {

using Packets = std::vector<hsa_kernel_dispatch_packet_t>;

struct AddArguments {
    int* values;
    int count;
    int amount;
};

// Adds one to a value that starts at zero.
struct Counter {
    explicit Counter(const HsaDevice& device)
        : value(device.allocate<int>(device.host, 1)), packet(device.packet_for("add")) {
        *value = 0;
        auto* arguments = device.allocate<AddArguments>(device.host, 1);
        *arguments = {value, 1, 1};
        packet.kernarg_address = arguments;
    }

    int* value;
    hsa_kernel_dispatch_packet_t packet;
};

// All the packets count down one signal. The grids number them from one.
void count_to(const HsaDevice& device, long total, size_t batch) {
    Counter counter(device);
    const hsa_signal_t remaining = counter.packet.completion_signal = new_signal(total);
    Packets packets;
    for (long number = 1; number <= total; ++number) {
        counter.packet.grid_size_x = static_cast<uint32_t>(number);
        packets.push_back(counter.packet);
        if (packets.size() < batch && number < total) continue;
        device.submit(packets);
        packets.clear();
    }
    wait_for_zero(remaining);
    REQUIRE(*counter.value == total);
    CHECK(hsa_signal_destroy(remaining));
}

// packets COUNT BATCH
void packets(const Numbers& numbers) {
    HsaDevice device;
    count_to(device, numbers.at(0), numbers.at(1));
    device.shut_down();
}

// backlog COUNT: that many packets go in behind a kernel that has not finished.
void backlog(const Numbers& numbers) {
    HsaDevice device;
    Counter counter(device);
    counter.packet.completion_signal = new_signal(numbers.at(0));
    stand_in::hold("slow");
    device.submit({device.packet_for("slow")});
    stand_in::wait_until_held("slow");
    for (long done = 0; done < numbers.at(0); ++done) device.submit({counter.packet});
    stand_in::release_all("slow");
    wait_for_zero(counter.packet.completion_signal);
    REQUIRE(*counter.value == numbers.at(0));
    CHECK(hsa_signal_destroy(counter.packet.completion_signal));
    device.shut_down();
}

// overtaking WITH_SIGNALS: without the barrier bit, a packet need not wait for the one before.
void overtaking(const Numbers& numbers) {
    HsaDevice device;
    Counter quick(device);
    hsa_kernel_dispatch_packet_t held = device.packet_for("slow");
    held.header = quick.packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
    const bool with_signals = numbers.at(0) != 0;
    if (with_signals) {
        held.completion_signal = new_signal(1);
        quick.packet.completion_signal = new_signal(1);
    }
    stand_in::hold("slow");
    device.submit({held, quick.packet});
    while (__atomic_load_n(quick.value, __ATOMIC_ACQUIRE) == 0) std::this_thread::yield();
    if (with_signals) {
        wait_for_zero(quick.packet.completion_signal);
        REQUIRE(hsa_signal_load_scacquire(held.completion_signal) == 1);
    }
    stand_in::release_all("slow");
    count_to(device, 1, 1);
    if (with_signals) wait_for_zero(held.completion_signal);
}

void stray_pointer(const Numbers& /*unused*/) {
    const HsaDevice device;
    Counter counter(device);
    int on_the_stack = 0;
    static_cast<AddArguments*>(counter.packet.kernarg_address)->values = &on_the_stack;
    counter.packet.completion_signal = new_signal(1);
    device.submit({counter.packet});
    wait_for_zero(counter.packet.completion_signal);
}

void print_times(uint64_t before, uint64_t start, uint64_t end) {
    uint64_t frequency = 0;
    CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency));
    const uint64_t tick_ns = 1'000'000'000 / frequency;
    std::printf("before %lu\nstart %lu\nend %lu\nafter %ld\n", before, start * tick_ns,
                end * tick_ns, host_ns());
}

// The signal changes by one, only when its kernel has ended, and then has that kernel's times.
void timed_kernel(const Numbers& /*unused*/) {
    HsaDevice device;
    CHECK(hsa_amd_profiling_set_profiler_enabled(device.queue, 1));
    hsa_kernel_dispatch_packet_t packet = device.packet_for("slow");
    const hsa_signal_t signal = packet.completion_signal = new_signal(5);
    stand_in::hold("slow");
    const long before_ns = host_ns();
    device.submit({packet});
    stand_in::wait_until_held("slow");
    std::printf("held %ld\n", host_ns());

    // A copy on another engine gives the queue time to run whatever it wrongly could.
    const hsa_signal_t copied = new_signal(1);
    CHECK(hsa_amd_memory_async_copy(device.allocate<char>(device.gpu, 1 << 20), device.gpu,
                                    device.allocate<char>(device.host, 1 << 20), device.host,
                                    1 << 20, 0, nullptr, copied));
    wait_for_zero(copied);
    REQUIRE(hsa_signal_load_scacquire(signal) == 5);

    std::printf("released %ld\n", host_ns());
    stand_in::release_all("slow");
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_NE, 5, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) == 5) {
    }
    hsa_amd_profiling_dispatch_time_t time{};
    CHECK(hsa_amd_profiling_get_dispatch_time(device.gpu, signal, &time));
    print_times(before_ns, time.start, time.end);
    REQUIRE(hsa_signal_load_scacquire(signal) == 4);
    for (const hsa_signal_t used : {signal, copied}) CHECK(hsa_signal_destroy(used));
    device.shut_down();
}

// The second copy waits for the first, which waits for the program.
void copies(const Numbers& /*unused*/) {
    constexpr size_t count = 1 << 18;
    HsaDevice device;
    CHECK(hsa_amd_profiling_async_copy_enable(true));
    int* host = device.allocate<int>(device.host, 2 * count);
    int* on_gpu = device.allocate<int>(device.gpu, count);
    const hsa_signal_t filled = new_signal(1);
    const hsa_signal_t sent = new_signal(1);
    const hsa_signal_t returned = new_signal(1);
    CHECK(hsa_amd_memory_async_copy(on_gpu, device.gpu, host, device.host, count * sizeof(int), 1,
                                    &filled, sent));
    CHECK(hsa_amd_memory_async_copy(host + count, device.host, on_gpu, device.gpu,
                                    count / 2 * sizeof(int), 1, &sent, returned));
    std::iota(host, host + count, 1);
    REQUIRE(hsa_signal_load_scacquire(sent) == 1 && hsa_signal_load_scacquire(returned) == 1);
    const long before_ns = host_ns();
    hsa_signal_store_screlease(filled, 0);
    wait_for_zero(returned);
    REQUIRE(std::equal(host, host + count / 2, host + count));
    hsa_amd_profiling_async_copy_time_t time{};
    CHECK(hsa_amd_profiling_get_async_copy_time(returned, &time));
    print_times(before_ns, time.start, time.end);
    for (const hsa_signal_t used : {filled, sent, returned}) CHECK(hsa_signal_destroy(used));
    CHECK(hsa_amd_memory_pool_free(on_gpu));
    CHECK(hsa_amd_memory_pool_free(host));
    device.shut_down();
}

// Not every build of ROCr has these extensions, so only the statuses are shown.
void extensions(const Numbers& /*unused*/) {
    HsaDevice device;
    const hsa_ext_image_format_t format{HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8,
                                        HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA};
    uint32_t capabilities = 0;
    std::printf("%d\n", hsa_ext_image_get_capability(device.gpu, HSA_EXT_IMAGE_GEOMETRY_2D, &format,
                                                     &capabilities));
    hsa_ext_program_t program{};
    std::printf("%d\n",
                hsa_ext_program_create(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_BASE,
                                       HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr, &program));
    device.shut_down();
}

// ROCr has one such queue for each GPU, and hands it to everyone who asks.
void cooperative(const Numbers& /*unused*/) {
    HsaDevice device;
    hsa_queue_t* const plain = device.queue;
    const auto create = [&] {
        hsa_queue_t* queue = nullptr;
        CHECK(hsa_queue_create(device.gpu, HsaDevice::queue_packets, HSA_QUEUE_TYPE_COOPERATIVE,
                               nullptr, nullptr, 0, 0, &queue));
        return queue;
    };
    for (hsa_queue_t* queue : {create(), create()}) {
        device.queue = queue;
        count_to(device, 2, 1);
        CHECK(hsa_queue_destroy(queue));
    }
    device.queue = plain;
    device.shut_down();
}

void restart(const Numbers& /*unused*/) {
    for (const long total : {3, 4}) {
        HsaDevice device;
        count_to(device, total, 1);
        device.shut_down();
    }
}

// A barrier's signal tells that all earlier signals of the queue are complete, and free for reuse.
void reuse_signal(const Numbers& /*unused*/) {
    HsaDevice device;
    hsa_kernel_dispatch_packet_t kernel = device.packet_for("slow");
    kernel.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
    kernel.completion_signal = new_signal(0);
    hsa_kernel_dispatch_packet_t barrier{};
    barrier.header = HSA_PACKET_TYPE_BARRIER_AND | 1 << HSA_PACKET_HEADER_BARRIER;
    barrier.completion_signal = new_signal(0);
    for (int round = 0; round < 200; ++round) {
        hsa_signal_store_relaxed(kernel.completion_signal, 1);
        hsa_signal_store_relaxed(barrier.completion_signal, 1);
        device.submit({kernel, barrier});
        while (hsa_signal_load_scacquire(barrier.completion_signal) != 0) {
        }
        REQUIRE(hsa_signal_load_scacquire(kernel.completion_signal) == 0);
    }
}

// As when two libraries start HSA at once, and each shuts it down while a third still uses it.
void two_starts(const Numbers& /*unused*/) {
    std::latch both_are_ready(2);
    const auto start = [&] {
        both_are_ready.arrive_and_wait();
        CHECK(hsa_init());
    };
    std::thread other(start);
    start();
    other.join();
    HsaDevice device;
    CHECK(hsa_shut_down());
    CHECK(hsa_shut_down());
    count_to(device, 5, 1);
    device.shut_down();
}

// Each thread's start may meet the other's shut-down.
void racing_restarts(const Numbers& numbers) {
    const auto restart_often = [&] {
        for (long round = 0; round < numbers.at(0); ++round) {
            HsaDevice device;
            count_to(device, 1, 1);
            device.shut_down();
        }
    };
    std::thread other(restart_often);
    restart_often();
    other.join();
}

// The stand-in only completes it.
void extended_dispatch(const Numbers& /*unused*/) {
    const HsaDevice device;
    hsa_kernel_dispatch_packet_t packet{};
    packet.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC;
    packet.setup = 3;
    packet.completion_signal = new_signal(1);
    device.submit({packet});
    wait_for_zero(packet.completion_signal);
}

void exit_while_held(const Numbers& /*unused*/) {
    const HsaDevice device;
    count_to(device, 5, 1);
    stand_in::hold("slow");
    device.submit(Packets(3, device.packet_for("slow")));
    stand_in::wait_until_held("slow");
}

// Unlike HIP, it unloads nothing at exit.
void exit_while_sampled(const Numbers& /*unused*/) {
    const HsaDevice device;
    stand_in::sample_at_end("slow", {{}});
    device.submit(Packets(50, device.packet_for("slow")));
}

}  // namespace

int main(int argc, char** argv) {
    stand_in::set_body("add", add_on_host);
    return run_scenario(argc, argv,
                        {{"packets", packets},
                         {"backlog", backlog},
                         {"timed_kernel", timed_kernel},
                         {"overtaking", overtaking},
                         {"stray_pointer", stray_pointer},
                         {"copies", copies},
                         {"extensions", extensions},
                         {"cooperative", cooperative},
                         {"restart", restart},
                         {"reuse_signal", reuse_signal},
                         {"two_starts", two_starts},
                         {"racing_restarts", racing_restarts},
                         {"extended_dispatch", extended_dispatch},
                         {"exit_while_held", exit_while_held},
                         {"exit_while_sampled", exit_while_sampled}});
}
