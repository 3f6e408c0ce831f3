#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "export/perfetto/join.hpp"
#include "export/perfetto/slice_writer.hpp"
#include "trace/readings.hpp"

namespace warpwave::exports::perfetto {

// Turns the records of one process into slices, each with its track, name and annotations.
class SliceReader {
  public:
    SliceReader(Process& process, SliceWriter& writer);

    void add(const records::ApiCall& call);
    void add(const records::Marker& marker);
    void add(const records::KernelDispatch& dispatch);
    void add(const records::CountedDispatch& counted);
    void add(const trace::Reading& reading);
    void add(const records::MemoryCopy& copy);
    void add(const records::PcSample& sample);

    // Adds those that had to wait for other records.
    void finish();

  private:
    enum class NameKind : std::uint8_t { operation, text, kernel, copy };

    struct AgentWords {
        std::string label;
        std::string_view type;
    };

    struct InstructionWords {
        InternedText name{};
        InternedText function{};
        InternedText source{};
    };

    void start_call(const records::ApiCall& call, InternedText name);
    void start_function_call(const records::ApiCall& call);
    void finish_call(const records::ApiCall& call);
    void add_kernel(const records::KernelDispatch& dispatch, std::string_view counters);
    void finish_work(const records::DeviceWork& work, const slices::Track& without_streams);

    InternedText name(NameKind kind, std::uint32_t id, auto&& make_text);
    InternedText value(std::string_view lasting_text);
    const AgentWords& words_of(AgentId agent);
    const InstructionWords& words_of(CodeObjectId object, std::uint64_t offset);

    Process& process_;
    const trace::Catalog& catalog_;
    SliceWriter& writer_;
    bool has_streams_;
    bool has_hip_calls_;
    Join<records::KernelDispatch> counted_kernels_;  // by dispatch, with annotations
    Join<records::ApiCall> hip_calls_;  // by correlation, with the streams of their work
    std::unordered_map<std::uint64_t, InternedText> names_;
    std::unordered_map<std::string_view, InternedText> values_;
    std::unordered_map<AgentId, AgentWords> agents_;
    std::map<std::pair<AgentId, CounterId>, Key> counter_keys_;
    std::map<std::pair<CodeObjectId, std::uint64_t>, InstructionWords> instructions_;
    Event fields_;
};

}  // namespace warpwave::exports::perfetto
