// make_trace RECORDS PATH writes the trace of a made-up training loop, the same one every time.
// Four threads each drive two queues, on two GPUs, and reach the file by turns as real ones do.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <tuple>
#include <vector>

#include "trace/writer.hpp"

namespace {

using namespace warpwave;
using namespace warpwave::records;

constexpr std::uint32_t pid = 41'200;
constexpr std::uint64_t first_ns = 1'550'151'853'029'637;
constexpr std::uint32_t thread_count = 4;
constexpr std::uint32_t gpu_count = 2;
constexpr std::uint32_t kernels_per_gpu = 100;
constexpr std::size_t records_per_block = 8192;

enum class Function : std::uint16_t { allocate = 1, free, copy, launch, get_error, synchronize };
constexpr std::array function_names{"cudaMalloc",       "cudaFree",
                                    "cudaMemcpyAsync",  "cudaLaunchKernel",
                                    "cudaGetLastError", "cudaStreamSynchronize"};
enum class Phase : std::uint32_t { step = 1, forward, backward, updated };
constexpr std::array phase_names{"step", "forward", "backward", "weights updated"};

// From 50 to 260 letters once it is demangled.
std::string kernel_name(std::uint32_t index) {
    std::string name = fmt::format("_ZN5model6native22elementwise_kernel_{:03}ILi128E", index);
    for (std::uint32_t part = 0; part < index % 8; ++part) {
        name += fmt::format("N6detail9Functor_{}IfLi4EEE", part);
    }
    return name + "EEvPfi";
}

AgentId gpu_agent(std::uint32_t gpu) { return AgentId{number(AgentId::host) + 1 + gpu}; }

class Output {
  public:
    Output(const std::string& path, std::uint64_t record_count)
        : writer_(path), records_left_(record_count) {
        writer_.define(Process{pid, 1, first_ns, "node1", {"python3", "train.py"}});
        writer_.define(Agent{AgentId::host, AgentType::cpu, "x86_64", "Maker", "A CPU", "", 16});
        for (std::uint32_t gpu = 0; gpu < gpu_count; ++gpu) {
            const AgentId agent = gpu_agent(gpu);
            writer_.define(
                Agent{agent, AgentType::gpu, "sm_90", "Maker", "A GPU", "", 132, 64, 32});
            for (std::uint32_t index = 0; index < kernels_per_gpu; ++index) {
                const KernelId id{gpu * kernels_per_gpu + index + 1};
                writer_.define(Kernel{id, agent, kernel_name(index), index % 4 * 4096, 24 + index});
            }
        }
        std::uint16_t id = 0;
        for (const char* name : function_names)
            writer_.define(Operation{Api::cuda_runtime, ++id, name});
        id = 0;
        for (const char* name : phase_names) writer_.define(Text{TextId{++id}, name});
        writer_.define(Operation{Api::marker_range, 0, "roctxMarkA"});
        writer_.define(Operation{Api::marker_range, 1, "roctxThreadRangeA"});
    }

    bool is_full() const { return records_left_ == 0; }

    template <typename Event>
    void add(const Event& event) {
        if (is_full()) return;
        --records_left_;
        auto& block = std::get<std::vector<Event>>(blocks_);
        block.push_back(event);
        if (block.size() == records_per_block) write(block);
    }

    void close(std::uint64_t end_ns) {
        std::apply([this](auto&... blocks) { (write(blocks), ...); }, blocks_);
        writer_.define(Ending{end_ns, Ending::Reason::exited});
        writer_.close();
    }

    std::uint64_t last_correlation = 0;
    std::uint64_t last_dispatch = 0;

  private:
    template <typename Event>
    void write(std::vector<Event>& block) {
        writer_.write_events(Event::kind, std::as_bytes(std::span(block)));
        block.clear();
    }

    trace::Writer writer_;
    std::uint64_t records_left_;
    std::tuple<std::vector<ApiCall>, std::vector<KernelDispatch>, std::vector<MemoryCopy>,
               std::vector<MemoryAllocation>, std::vector<Marker>>
        blocks_;
};

// It copies on one queue and computes on another.
class Thread {
  public:
    Thread(Output& output, std::uint32_t index)
        : output_(output), index_(index), gpu_(index % gpu_count), random_(index) {}

    std::uint64_t now_ns() const { return now_ns_; }

    void step() {
        in_range(Phase::step, [this] {
            const std::uint64_t address = 0x7f00'0000'0000 + (std::uint64_t{index_} << 32);
            allocate(address, between(1, 64) << 20);
            copy(AgentId::host, gpu_agent(gpu_));
            for (const Phase phase : {Phase::forward, Phase::backward}) {
                in_range(phase, [this] {
                    for (std::uint64_t left = between(6, 14); left > 0; --left) launch();
                });
            }
            copy(gpu_agent(gpu_), AgentId::host);
            call(Function::synchronize, std::max({now_ns_, idle_ns_[0], idle_ns_[1]}) - now_ns_);
            allocate(address, 0);
            ApiCall mark = begin(Api::marker_range, 0);
            mark.end_ns = mark.start_ns;
            output_.add(Marker{mark, TextId{number(Phase::updated)}});
        });
    }

  private:
    std::uint64_t between(std::uint64_t low, std::uint64_t high) {
        return low + random_() % (high - low + 1);
    }

    ApiCall begin(Api api, std::uint16_t operation) {
        now_ns_ += between(100, 2000);
        return {now_ns_,
                0,
                CorrelationId{++output_.last_correlation},
                range_,
                ThreadId{pid + index_},
                api,
                operation};
    }

    void in_range(Phase phase, const auto& work) {
        ApiCall range = begin(Api::marker_range, 1);
        range_ = range.correlation;
        work();
        range_ = range.ancestor;
        range.end_ns = now_ns_ += between(100, 500);
        output_.add(Marker{range, TextId{number(phase)}});
    }

    ApiCall call(Function function, std::uint64_t least_ns) {
        ApiCall made = begin(Api::cuda_runtime, number(function));
        made.end_ns = now_ns_ += least_ns + between(50, 1500);
        output_.add(made);
        return made;
    }

    DeviceWork submit(Function function, std::uint32_t queue) {
        const ApiCall made = call(function, 3000);
        const std::uint64_t start_ns = std::max(made.end_ns, idle_ns_[queue]) + between(500, 3000);
        idle_ns_[queue] = start_ns + between(2000, 60'000);
        const std::uint32_t id = 2 * index_ + queue + 1;
        return {start_ns,    idle_ns_[queue], made.correlation,
                made.thread, QueueId{id},     StreamId{id}};
    }

    void launch() {
        const auto kernel = static_cast<std::uint32_t>(between(1, kernels_per_gpu));
        output_.add(KernelDispatch{.work = submit(Function::launch, 0),
                                   .dispatch = DispatchId{++output_.last_dispatch},
                                   .kernel = KernelId{gpu_ * kernels_per_gpu + kernel},
                                   .agent = gpu_agent(gpu_),
                                   .grid = {std::uint64_t{kernel} << 14, 1, 1},
                                   .workgroup = {128, 1, 1}});
        call(Function::get_error, 0);
    }

    void copy(AgentId from, AgentId to) {
        output_.add(MemoryCopy{submit(Function::copy, 1), between(1, 256) << 12, from, to,
                               copy_direction(from, to)});
    }

    // With the size 0, it frees.
    void allocate(std::uint64_t address, std::uint64_t size_bytes) {
        const bool frees = size_bytes == 0;
        const ApiCall made = call(frees ? Function::free : Function::allocate, 4000);
        output_.add(
            MemoryAllocation{made.start_ns, made.end_ns, made.correlation, address, size_bytes,
                             made.thread, frees ? AgentId::none : gpu_agent(gpu_),
                             frees ? AllocationOperation::free : AllocationOperation::allocate});
    }

    Output& output_;
    std::uint32_t index_;
    std::uint32_t gpu_;
    std::mt19937_64 random_;
    std::uint64_t now_ns_ = first_ns;
    std::array<std::uint64_t, 2> idle_ns_{};  // when each queue runs out of work
    CorrelationId range_{};
};

void make_trace(std::uint64_t record_count, const std::string& path) {
    constexpr int steps_per_turn = 25;
    Output output(path, record_count);
    std::vector<Thread> threads;
    threads.reserve(thread_count);
    for (std::uint32_t index = 0; index < thread_count; ++index)
        threads.emplace_back(output, index);
    while (!output.is_full()) {
        Thread& hindmost = *std::ranges::min_element(threads, {}, &Thread::now_ns);
        for (int step = 0; step < steps_per_turn; ++step) hindmost.step();
    }
    output.close(std::ranges::max_element(threads, {}, &Thread::now_ns)->now_ns());
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc != 3) throw std::invalid_argument("usage: make_trace RECORDS NEW_FILE");
        make_trace(std::stoull(argv[1]), argv[2]);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
