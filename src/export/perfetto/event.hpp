#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <string_view>
#include <vector>

namespace warpwave::exports::perfetto {

// The interned names of debug annotations. Those of counters come after.
enum class Key : std::uint32_t {
    begin_ns = 1,
    end_ns,
    delta_ns,
    kind,
    corr_id,
    tid,
    operation,
    ancestor_id,
    stream_id,
    agent,
    agent_type,
    queue,
    kernel_id,
    scratch_size,
    lds_block_size,
    vgpr_count,
    accum_vgpr_count,
    sgpr_count,
    workgroup_size,
    grid_size,
    src_agent,
    dst_agent,
    copy_bytes,
    dispatch_id,
    timing,
    graph,
    graph_node,
    count,
    exec_mask,
    function,
    source,
    stall_reason,
};

constexpr std::string_view key_names[] = {
    "begin_ns",         "end_ns",       "delta_ns",       "kind",
    "corr_id",          "tid",          "operation",      "ancestor_id",
    "stream_ID",        "agent",        "agent_type",     "queue",
    "kernel_id",        "Scratch_Size", "LDS_Block_Size", "VGPR_Count",
    "Accum_VGPR_Count", "SGPR_Count",   "workgroup_size", "grid_size",
    "src_agent",        "dst_agent",    "copy_bytes",     "dispatch_id",
    "timing",           "graph",        "graph_node",     "count",
    "exec_mask",        "function",     "source",         "stall_reason"};
static_assert(std::size(key_names) == static_cast<std::size_t>(Key::stall_reason));

enum class InternedText : std::uint64_t { none };
enum class TrackId : std::uint64_t { none };
enum class EventType : std::uint8_t { begin = 1, end, instant, counter };

// These write a protobuf field where there is room for it, and return its end.
inline char* put_field(char* out, std::uint32_t field, protozero::pbf_wire_type type,
                       std::uint64_t number) {
    out += protozero::add_varint_to_buffer(out, field << 3 | static_cast<std::uint32_t>(type));
    if (type != protozero::pbf_wire_type::fixed64) {
        return out + protozero::add_varint_to_buffer(out, number);
    }
    static_assert(std::endian::native == std::endian::little);
    std::memcpy(out, &number, sizeof number);
    return out + sizeof number;
}

inline char* put_number(char* out, std::uint32_t field, std::uint64_t number) {
    return put_field(out, field, protozero::pbf_wire_type::varint, number);
}

inline char* put_fixed(char* out, std::uint32_t field, std::uint64_t number) {
    return put_field(out, field, protozero::pbf_wire_type::fixed64, number);
}

inline char* put_bytes(char* out, std::uint32_t field, std::string_view bytes) {
    out = put_field(out, field, protozero::pbf_wire_type::length_delimited, bytes.size());
    return out + bytes.copy(out, bytes.size());
}

// Fields of a TrackEvent. An event is a dozen tiny messages, and protozero's writer, which checks
// for room at every byte and moves each message once it knows its size, is too slow for those.
class Event {
  public:
    std::string_view bytes() const { return {buffer_.data(), size_}; }
    void clear() { size_ = 0; }

    void start(EventType type, TrackId track) {
        clear();
        wrote(put_number(put_number(room(), 9, static_cast<std::uint64_t>(type)), 11,
                         static_cast<std::uint64_t>(track)));
    }

    // Fields that were made earlier.
    void append(std::string_view fields) {
        size_ += fields.copy(room(fields.size()), fields.size());
    }

    void name(InternedText category, InternedText name) {
        wrote(put_number(put_number(room(), 3, static_cast<std::uint64_t>(category)), 10,
                         static_cast<std::uint64_t>(name)));
    }

    void flow(std::uint64_t id) { wrote(put_fixed(room(), 47, id)); }
    void whole_value(std::int64_t value) { wrote(put_number(room(), 30, value)); }
    void real_value(double value) {
        wrote(put_fixed(room(), 44, std::bit_cast<std::uint64_t>(value)));
    }

    void annotate(Key key, std::uint64_t value) {
        annotation(key, [=](char* out) { return put_number(out, 3, value); });
    }

    void annotate_real(Key key, double value) {
        annotation(
            key, [=](char* out) { return put_fixed(out, 5, std::bit_cast<std::uint64_t>(value)); });
    }

    // For our own short words.
    void annotate(Key key, std::string_view word) {
        annotation(key, [=](char* out) { return put_bytes(out, 6, word.substr(0, longest_word)); });
    }

    void annotate(Key key, InternedText text) {
        annotation(
            key, [=](char* out) { return put_number(out, 17, static_cast<std::uint64_t>(text)); });
    }

  private:
    static constexpr std::size_t longest_word = 100;
    static constexpr std::size_t longest_field = 127;  // so that its size is one byte

    void annotation(Key key, auto put_value) {
        char* const body = put_bytes(room(), 4, {});
        char* const end = put_value(put_number(body, 1, static_cast<std::uint64_t>(key)));
        body[-1] = static_cast<char>(end - body);
        wrote(end);
    }

    char* room(std::size_t size = longest_field) {
        if (size_ + size > buffer_.size()) [[unlikely]] {
            buffer_.resize(2 * (size_ + size));
        }
        return buffer_.data() + size_;
    }

    void wrote(const char* end) { size_ = end - buffer_.data(); }

    std::vector<char> buffer_;
    std::size_t size_ = 0;
};

}  // namespace warpwave::exports::perfetto
