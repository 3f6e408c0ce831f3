#include "export/perfetto/packets.hpp"

#include <protozero/pbf_writer.hpp>

#include "base/utf8.hpp"
#include "base/varint.hpp"
#include "export/slices/words.hpp"

namespace warpwave::exports::perfetto {
namespace {

using protozero::pbf_writer;

// The numbers of fields and values in Perfetto's schema.
namespace trace_field {
constexpr std::uint32_t packet = 1;
}
namespace packet_field {
constexpr std::uint32_t timestamp = 8, sequence = 10, track_event = 11, interned_data = 12,
                        flags = 13, track_descriptor = 60;
}
namespace interned_field {
constexpr std::uint32_t categories = 1, names = 2, keys = 3, values = 29;
constexpr std::uint32_t id = 1, text = 2;  // of each entry
}  // namespace interned_field
namespace track_field {
constexpr std::uint32_t uuid = 1, name = 2, process = 3, thread = 4, parent = 5, counter = 8;
}
namespace process_field {
constexpr std::uint32_t pid = 1, command = 2, name = 6, labels = 8;
}
namespace thread_field {
constexpr std::uint32_t pid = 1, tid = 2, name = 5;
}
namespace counter_field {
constexpr std::uint32_t unit = 3, multiplier = 4;
}
constexpr std::uint32_t unit_bytes = 3;
constexpr std::uint32_t state_is_cleared = 1, needs_state = 2;

constexpr std::uint32_t sequence_id = 2;  // 1 is the tracing service's

std::string child_fields(TrackId parent, std::string_view name) {
    std::string fields;
    pbf_writer track(fields);
    track.add_uint64(track_field::parent, number(parent));
    track.add_string(track_field::name, valid_utf8(name));
    return fields;
}

}  // namespace

Packets::Packets(const std::string& path) : file_(path) {
    std::string bytes;
    pbf_writer trace(bytes);
    {
        pbf_writer packet(trace, trace_field::packet);
        packet.add_uint32(packet_field::sequence, sequence_id);
        packet.add_uint32(packet_field::flags, state_is_cleared);
    }
    file_.write(bytes);
    for (const std::string_view name : key_names) intern_key(name);
    for (std::size_t index = 0; index < analysis::domain_count; ++index) {
        const auto domain = static_cast<analysis::Domain>(index);
        intern(interned_field::categories, number(category(domain)), slices::category_of(domain));
    }
    intern(interned_field::categories, number(pc_sample_category), "pc_sample");
}

void Packets::write_packet(std::uint32_t field, const std::string& message) {
    std::string bytes;
    pbf_writer trace(bytes);
    {
        pbf_writer packet(trace, trace_field::packet);
        packet.add_uint32(packet_field::sequence, sequence_id);
        packet.add_message(field, message);
    }
    file_.write(bytes);
}

void Packets::write(std::uint64_t time_ns, const Event& event) {
    const auto delimited = protozero::pbf_wire_type::length_delimited;
    const std::string_view fields = event.bytes();
    char head[4 * max_varint_bytes];
    char* end = put_number(head, packet_field::timestamp, time_ns);
    end = put_number(end, packet_field::sequence, sequence_id);
    end = put_number(end, packet_field::flags, needs_state);
    end = put_field(end, packet_field::track_event, delimited, fields.size());
    const std::size_t head_size = end - head;

    char* out = file_.room(max_varint_bytes + sizeof head + fields.size());
    out = put_field(out, trace_field::packet, delimited, head_size + fields.size());
    std::memcpy(out, head, sizeof head);
    out += head_size;
    file_.wrote_until(out + fields.copy(out, fields.size()));
}

void Packets::intern(std::uint32_t field, std::uint64_t id, std::string_view text) {
    std::string bytes;
    pbf_writer interned(bytes);
    {
        pbf_writer entry(interned, field);
        entry.add_uint64(interned_field::id, id);
        entry.add_string(interned_field::text, valid_utf8(text));
    }
    write_packet(packet_field::interned_data, bytes);
}

InternedText Packets::intern_name(std::string_view name) {
    intern(interned_field::names, ++name_count_, name);
    return InternedText{name_count_};
}

InternedText Packets::intern_value(std::string_view text) {
    intern(interned_field::values, ++value_count_, text);
    return InternedText{value_count_};
}

Key Packets::intern_key(std::string_view name) {
    intern(interned_field::keys, ++key_count_, name);
    return Key{key_count_};
}

TrackId Packets::describe_track(std::string fields) {
    pbf_writer(fields).add_uint64(track_field::uuid, ++track_count_);
    write_packet(packet_field::track_descriptor, fields);
    return TrackId{track_count_};
}

ProcessTrack Packets::add_process(const records::Process& process, std::string_view name,
                                  std::string_view label) {
    std::uint32_t pid = process.pid;
    while (!pids_.insert(pid).second) pid = next_made_up_pid_++;
    std::string fields;
    pbf_writer track(fields);
    {
        pbf_writer descriptor(track, track_field::process);
        descriptor.add_uint32(process_field::pid, pid);
        descriptor.add_string(process_field::name, valid_utf8(name));
        if (!label.empty()) descriptor.add_string(process_field::labels, std::string(label));
        for (const std::string& word : process.command) {
            descriptor.add_string(process_field::command, valid_utf8(word));
        }
    }
    return {describe_track(std::move(fields)), pid};
}

TrackId Packets::add_main_thread(const ProcessTrack& process, std::string_view name) {
    std::string fields;
    pbf_writer track(fields);
    track.add_uint64(track_field::parent, number(process.id));
    {
        pbf_writer descriptor(track, track_field::thread);
        descriptor.add_uint32(thread_field::pid, process.pid);
        descriptor.add_uint32(thread_field::tid, process.pid);
        descriptor.add_string(thread_field::name, valid_utf8(name));
    }
    return describe_track(std::move(fields));
}

TrackId Packets::add_track(TrackId parent, std::string_view name) {
    return describe_track(child_fields(parent, name));
}

TrackId Packets::add_counter(TrackId parent, std::string_view name, Unit unit) {
    std::string descriptor;
    if (unit == Unit::kib) {
        pbf_writer counter(descriptor);
        counter.add_uint32(counter_field::unit, unit_bytes);
        counter.add_uint32(counter_field::multiplier, 1024);
    }
    std::string fields = child_fields(parent, name);
    pbf_writer(fields).add_message(track_field::counter, descriptor);
    return describe_track(std::move(fields));
}

}  // namespace warpwave::exports::perfetto
