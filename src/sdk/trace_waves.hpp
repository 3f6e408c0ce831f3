#pragma once

#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder.h>

#include <set>
#include <string_view>

namespace warpwave::sdk {

// Gives a thread trace to the callback as the decoder's records, with each work-item as a wave.
// False if it is no thread trace.
bool decode_waves(std::string_view bytes, const std::set<std::uint64_t>& loaded_objects,
                  rocprofiler_thread_trace_decoder_callback_t callback, void* user_data);

}  // namespace warpwave::sdk
