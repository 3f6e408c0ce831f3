#pragma once

#include <cstdint>

namespace warpwave {

// Ids count from 1 in each process. Zero means "none", or for a stream the default one.
enum class AgentId : std::uint32_t { none, host };
enum class CodeObjectId : std::uint64_t { none };
enum class CorrelationId : std::uint64_t { none };
enum class CounterId : std::uint32_t {};  // 0 is a counter too
enum class DispatchId : std::uint64_t { none };
enum class FrameId : std::uint32_t { none };
enum class KernelId : std::uint32_t { none };
enum class QueueId : std::uint32_t { none };
enum class ReadingId : std::uint64_t { none };  // the counter values that were read together
enum class StackId : std::uint32_t { none };
enum class StreamId : std::uint32_t { default_stream };
enum class SymbolId : std::uint64_t { none };  // a kernel in one load of one code object
enum class TextId : std::uint32_t { none };
enum class ThreadId : std::uint32_t { none };

// The number behind an id or an enumerator.
template <typename Enum>
constexpr auto number(Enum value) {
    return static_cast<__underlying_type(Enum)>(value);
}

// Its place among the agents, of which the host is the first.
constexpr std::uint32_t node_of(AgentId agent) { return number(agent) - number(AgentId::host); }

}  // namespace warpwave
