#pragma once

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <vector>

// What a test program can ask of the preloaded stand-in for AMD's kernel driver. There is nothing
// to link, and no call here reaches HIP or HSA. Kernels are named by their symbols, without ".kd".

namespace stand_in {

// A wave of a dispatch's last workgroup, as a PC sample finds it.
struct Wave {
    uint64_t offset = 0;   // from the kernel's first instruction
    uint64_t address = 0;  // in place of that
    uint64_t exec_mask = 1;
    uint32_t wave_and_chiplet = 0;
    uint32_t hardware_id = 0;
    std::array<uint32_t, 3> snapshot{};
    uint32_t doorbell_offset = 0;  // makes it a wave of another queue
};

class Control {
  public:
    using AnyFunction = void (*)();
    struct Body {
        bool (*call)(AnyFunction function, const std::byte* arguments);
        AnyFunction function;
    };

    virtual void set_body(const char* kernel, Body body) = 0;
    virtual void set_start(const char* kernel, Body body) = 0;
    virtual bool counters_are_running(uint32_t gpu_id) = 0;
    virtual void* host_pointer(uint64_t device_address) = 0;
    virtual void hold(const char* kernel) = 0;
    virtual void wait_until_held(const char* kernel, size_t count) = 0;
    virtual void release_one(const char* kernel) = 0;
    virtual void release_all(const char* kernel) = 0;
    virtual void wait_until_a_queue_is_full() = 0;
    virtual void sample_at_end(const char* kernel, const Wave* waves, size_t count) = 0;
    virtual void sample_now(const Wave* waves, size_t count) = 0;
    virtual bool sampling_is_running(uint32_t gpu_id) = 0;

  protected:
    ~Control() = default;
};

// Null unless the stand-in is loaded.
inline Control* control() {
    static void* const find = dlsym(RTLD_DEFAULT, "kfd_stand_in_control");
    return find == nullptr ? nullptr : reinterpret_cast<Control* (*)()>(find)();
}

template <class T>
T next_argument(const std::byte* arguments, size_t& offset) {
    using Stored = std::conditional_t<std::is_pointer_v<T>, uint64_t, T>;
    offset = (offset + alignof(Stored) - 1) / alignof(Stored) * alignof(Stored);
    Stored value;
    std::memcpy(&value, arguments + offset, sizeof value);
    offset += sizeof value;
    if constexpr (std::is_pointer_v<T>) {
        return value == 0 ? nullptr : static_cast<T>(control()->host_pointer(value));
    } else {
        return value;
    }
}

template <class Result, class... Parameters>
Control::Body as_body(Result (*body)(Parameters...)) {
    const auto call = [](Control::AnyFunction function,
                         [[maybe_unused]] const std::byte* arguments) {
        [[maybe_unused]] size_t offset = 0;
        const auto typed = reinterpret_cast<Result (*)(Parameters...)>(function);
        const std::tuple<Parameters...> values{next_argument<Parameters>(arguments, offset)...};
        if constexpr (std::is_void_v<Result>) {
            return std::apply(typed, values), true;
        } else {
            return std::apply(typed, values);
        }
    };
    return {call, reinterpret_cast<Control::AnyFunction>(body)};
}

// GPU instructions are not executed, so a kernel does nothing unless it has a body. A body has the
// kernel's parameters, with pointers that the host can follow, and runs once for a whole dispatch.
// It must not block, since one thread runs every queue; but one that returns a bool is called until
// that is true. Without the stand-in this does nothing.
template <class Result, class... Parameters>
void set_body(const char* kernel, Result (*body)(Parameters...)) {
    if (control() != nullptr) control()->set_body(kernel, as_body(body));
}

// A further body, which runs once as a dispatch starts.
template <class... Parameters>
void set_start(const char* kernel, void (*body)(Parameters...)) {
    control()->set_start(kernel, as_body(body));
}

// From now on, each dispatch of the kernel starts and then stays in flight until it is released.
// It holds up only the packets of its own queue that have the barrier bit, as nearly all of HIP's
// do. HIP spreads a device's streams over four queues.
inline void hold(const char* kernel) { control()->hold(kernel); }

// Returns once that many dispatches of the kernel are in flight and not released.
inline void wait_until_held(const char* kernel, size_t count = 1) {
    control()->wait_until_held(kernel, count);
}

// Lets the oldest held dispatch finish, first waiting for there to be one.
inline void release_one(const char* kernel) { control()->release_one(kernel); }

// Lets every held dispatch finish, and holds no more.
inline void release_all(const char* kernel) { control()->release_all(kernel); }

// Returns once the ring of some queue has had no room for a dispatch and a barrier.
inline void wait_until_a_queue_is_full() { control()->wait_until_a_queue_is_full(); }

// While its GPU samples, each dispatch of the kernel gives these samples just before it ends.
inline void sample_at_end(const char* kernel, const std::vector<Wave>& waves) {
    control()->sample_at_end(kernel, waves.data(), waves.size());
}

// Likewise each dispatch that is in flight, before this returns.
inline void sample_now(const std::vector<Wave>& waves) {
    control()->sample_now(waves.data(), waves.size());
}

}  // namespace stand_in
