#pragma once

#include "tool_api/listener.hpp"

// The contents of events, in forms that compare and print.

inline uint64_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }
inline std::string text_of(const void* address) { return testing::PrintToString(address); }
inline Values sizes(rocprofiler_dim3_t size) { return {size.x, size.y, size.z}; }

// Each argument as "index type name=text depth dereferences". Only during the hook of a callback.
Names arguments_of(const Event& event, int max_dereferences);

// That of a symbol, without the suffix that it must have on this runtime.
std::string kernel_name(const Event& symbol);

// Such as "load 2", "load first", "unload 2" and "unload first": objects by id, symbols by name.
// The ids do not count the runtime's own objects.
Names story(const Listener& listener);

// Bytes, then the agent and address of the source, then those of the destination.
template <typename Copy>
Values contents(const Event& event) {
    const auto& copy = event.as<Copy>();
    return {copy.bytes, copy.src_agent_id.handle, copy.src_address.value, copy.dst_agent_id.handle,
            copy.dst_address.value};
}

// Checks those of the only copy in a direction such as "HOST_TO_DEVICE", in every phase.
void expect_copy(const Listener& listener, const std::string& direction, const Values& expected);
