#include "sdk/trace_waves.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "records/thread_trace.hpp"
#include "sdk/entry.hpp"

namespace warpwave::sdk {
namespace {

namespace trace = records::thread_trace;

using Category = rocprofiler_thread_trace_decoder_inst_category_t;
using Info = rocprofiler_thread_trace_decoder_info_t;
using Occupancy = rocprofiler_thread_trace_decoder_occupancy_t;
using Pc = rocprofiler_thread_trace_decoder_pc_t;

// 128 MiB. Past that, the work-items that are under way are delivered in pieces.
constexpr std::size_t most_held_instructions = 4 << 20;
constexpr std::size_t most_held_occupancies = 4096;

// What follows an instruction may say more.
Category category_of(trace::Class kind) {
    if (kind == trace::Class::branch) return ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP;
    return ROCPROFILER_THREAD_TRACE_DECODER_INST_VALU;
}

Category category_of(trace::Space space) {
    constexpr std::array categories{
        ROCPROFILER_THREAD_TRACE_DECODER_INST_FLAT, ROCPROFILER_THREAD_TRACE_DECODER_INST_VMEM,
        ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM, ROCPROFILER_THREAD_TRACE_DECODER_INST_LDS};
    return categories[number(space)];
}

struct Wave {
    std::uint8_t slot = 0;
    std::uint8_t earlier_pieces = 0;
    Pc first_pc{};
    std::uint64_t last_offset = 0;
    std::vector<rocprofiler_thread_trace_decoder_inst_t> instructions;
};

// The wave executes at its instructions' times, and waits in between.
auto timeline_of(const Wave& wave) {
    constexpr std::int64_t longest = std::numeric_limits<std::int32_t>::max();
    constexpr auto executing = ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC;
    std::vector<rocprofiler_thread_trace_decoder_wave_state_t> timeline{{executing, 0}};
    std::int64_t time = wave.instructions.front().time;
    for (const auto& instruction : wave.instructions) {
        while (time < instruction.time) {
            const std::int64_t duration = std::min(longest, instruction.time - time);
            timeline.push_back({ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_WAIT,
                                static_cast<std::int32_t>(duration)});
            time += duration;
        }
        if (timeline.back().type != executing) timeline.push_back({executing, 0});
        ++timeline.back().duration;
        ++time;
    }
    return timeline;
}

class WaveBuilder final : public trace::Visitor {
  public:
    WaveBuilder(const std::set<std::uint64_t>& loaded_objects,
                rocprofiler_thread_trace_decoder_callback_t callback, void* user_data)
        : loaded_objects_(loaded_objects), callback_(callback), user_data_(user_data) {}

    void on_launch(const trace::Launch& launch) override {
        object_ = number(launch.object);
        group_size_ = launch.group[0] * launch.group[1] * launch.group[2];
        is_loaded_ = loaded_objects_.contains(object_);
        if (!is_loaded_) inform(ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE);
    }

    void on_work_item(const trace::WorkItem& item) override {
        std::tie(current_, is_new_) = waves_.try_emplace(item.number);
        current_->second.slot = static_cast<std::uint8_t>(item.number % group_size_);
    }

    void on_instruction(const trace::Instruction& instruction) override {
        Wave& wave = current_->second;
        const Pc pc = is_loaded_ ? Pc{instruction.offset, object_} : Pc{};
        if (std::exchange(is_new_, false)) {
            wave.first_pc = pc;
            add_occupancy(wave, time_, true);
        }
        if (!wave.instructions.empty() && instruction.offset == wave.last_offset + 1 &&
            wave.instructions.back().category == ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP) {
            set_category(ROCPROFILER_THREAD_TRACE_DECODER_INST_NEXT);
        }
        if (held_count_ >= most_held_instructions) deliver_pieces();
        wave.instructions.push_back({.duration = 1, .time = time_++, .pc = pc});
        set_category(category_of(instruction.kind));
        wave.last_offset = instruction.offset;
        ++held_count_;
    }

    void on_access(const trace::Access& access) override {
        set_category(category_of(access.space));
    }
    void on_barrier() override { set_category(ROCPROFILER_THREAD_TRACE_DECODER_INST_MESSAGE); }
    void on_group_access(const trace::Access& /*access*/) override {}

    void on_finish() override {
        add_occupancy(current_->second, time_, false);
        deliver(current_->second);
        waves_.erase(current_);
    }

    // The work-items that are left have no end.
    void on_launch_end() override {
        deliver_pieces();
        waves_.clear();
        deliver_occupancies();
    }

    void on_loss() override { inform(ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST); }

  private:
    void call(rocprofiler_thread_trace_decoder_record_type_t type, void* records,
              std::size_t count) const {
        call_tool([&] { callback_(type, records, count, user_data_); });
    }

    void inform(Info info) {
        if (!told_.insert(info).second) return;
        call(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO, &info, 1);
    }

    void set_category(Category category) const {
        current_->second.instructions.back().category = category & 0xffU;
    }

    void add_occupancy(const Wave& wave, std::int64_t time, bool is_start) {
        occupancies_.push_back({.pc = wave.first_pc,
                                .time = static_cast<std::uint64_t>(time),
                                .slot = wave.slot,
                                .start = is_start});
        if (occupancies_.size() == most_held_occupancies) deliver_occupancies();
    }

    void deliver_occupancies() {
        if (occupancies_.empty()) return;
        call(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY, occupancies_.data(),
             occupancies_.size());
        occupancies_.clear();
    }

    void deliver(Wave& wave) {
        if (wave.instructions.empty()) return;
        auto timeline = timeline_of(wave);
        auto instructions = std::exchange(wave.instructions, {});
        rocprofiler_thread_trace_decoder_wave_t record{.wave_id = wave.slot,
                                                       .contexts = wave.earlier_pieces,
                                                       .begin_time = instructions.front().time,
                                                       .end_time = instructions.back().time + 1,
                                                       .timeline_size = timeline.size(),
                                                       .instructions_size = instructions.size(),
                                                       .timeline_array = timeline.data(),
                                                       .instructions_array = instructions.data()};
        held_count_ -= instructions.size();
        if (wave.earlier_pieces < std::numeric_limits<std::uint8_t>::max()) ++wave.earlier_pieces;
        call(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE, &record, 1);
    }

    void deliver_pieces() {
        for (auto& [item, wave] : waves_) deliver(wave);
    }

    const std::set<std::uint64_t>& loaded_objects_;
    rocprofiler_thread_trace_decoder_callback_t callback_;
    void* user_data_;

    std::uint64_t object_ = 0;
    std::uint64_t group_size_ = 1;
    bool is_loaded_ = false;

    std::int64_t time_ = 0;                // in instructions
    std::map<std::uint64_t, Wave> waves_;  // by work-item
    std::map<std::uint64_t, Wave>::iterator current_;
    bool is_new_ = false;
    std::size_t held_count_ = 0;
    std::vector<Occupancy> occupancies_;
    std::set<Info> told_;
};

}  // namespace

bool decode_waves(std::string_view bytes, const std::set<std::uint64_t>& loaded_objects,
                  rocprofiler_thread_trace_decoder_callback_t callback, void* user_data) {
    WaveBuilder builder(loaded_objects, callback, user_data);
    return trace::read(bytes, builder);
}

}  // namespace warpwave::sdk
