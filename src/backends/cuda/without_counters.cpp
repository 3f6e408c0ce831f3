// Takes the place of the counting code in a build whose toolkit lacks CUPTI's headers for it.
#include "backends/cuda/backend.hpp"
#include "backends/cuda/instruction_counter.hpp"
#include "backends/cuda/pc_collector.hpp"
#include "services/catalogue/source.hpp"

namespace warpwave::cuda {
namespace {

using namespace counters;

[[noreturn]] void refuse() {
    throw Refusal(Refusal::Cause::no_counters,
                  "this warpwave was built without CUDA's counters and PC sampling; build it with "
                  "the toolkit 12.6 or later");
}

class NoSource final : public Source {
  public:
    std::vector<NativeCounter> native_counters(Use /*use*/) override { refuse(); }
    std::optional<NativeCounter> find_unlisted(const std::string& /*name*/) override { refuse(); }
    std::vector<DefinitionText> definitions() override { refuse(); }
    bool counts_blocks(Use /*use*/) override { return false; }
    Shape shape_of(const Event& /*event*/) override { refuse(); }
    std::optional<Intervals> stream_intervals() override { refuse(); }

    std::unique_ptr<const Setup> compile(std::span<const Event> /*events*/, Use /*use*/) override {
        refuse();
    }
    std::unique_ptr<Meter> open_meter(std::shared_ptr<const Program> /*program*/) override {
        refuse();
    }
    std::unique_ptr<Stream> open_stream(std::shared_ptr<const Program> /*program*/,
                                        std::uint64_t /*interval_ns*/) override {
        refuse();
    }
};

}  // namespace

void add_counter_source(AgentId agent, int /*device*/) { add_source(agent, immortal<NoSource>()); }

void add_named_chip() {}

void check_facility(int /*device*/, Facility /*facility*/) { refuse(); }

std::uint32_t checksum_of(std::string_view /*cubin*/) { refuse(); }

std::unique_ptr<PcCollector> open_pc_collector(CUcontext /*context*/,
                                               const records::Sampling& /*plan*/,
                                               std::function<void()> /*give_way*/) {
    refuse();
}

std::unique_ptr<InstructionCounter> open_instruction_counter(CUcontext /*context*/,
                                                             AgentId /*agent*/) {
    refuse();
}

}  // namespace warpwave::cuda
