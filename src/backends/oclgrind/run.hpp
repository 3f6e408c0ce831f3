#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "backends/oclgrind/listing.hpp"
#include "records/thread_trace_writer.hpp"

namespace oclgrind {
class KernelInvocation;
class WorkItem;
}  // namespace oclgrind

namespace warpwave::simulation {

// What is seen of one run of a kernel.
class Run {
  public:
    // The part of one of Oclgrind's threads. A run that is traced has just one.
    class Worker {
      public:
        explicit Worker(Run& run) : run_(run), executions_(run.listing_.size()) {}

        // These are reported before their instruction.
        void on_access(const trace::Access& access) { accesses_.push_back(access); }

        void on_instruction(const oclgrind::WorkItem& item, const llvm::Instruction* instruction);
        void on_group_access(const trace::Access& access);
        void on_group_begin() { ++totals_.work_groups; }
        void on_item_begin() { ++totals_.work_items; }

        void fail() { run_.fail(); }

      private:
        friend Run;

        void count(const trace::Access& access);
        void write(trace::Writer& writer, const oclgrind::WorkItem& item);

        Run& run_;
        Totals totals_;
        std::vector<std::uint64_t> executions_;
        std::vector<trace::Access> accesses_;
        std::size_t offset_ = 0;                           // of the latest instruction
        const oclgrind::WorkItem* traced_item_ = nullptr;  // until it stops
    };

    Run(const oclgrind::KernelInvocation& invocation, std::unique_ptr<Order> order);

    Worker& this_worker();

    void fail() { has_failed_ = true; }

    // When all workers are done.
    void end();

  private:
    const oclgrind::KernelInvocation& invocation_;
    const std::unique_ptr<Order> order_;
    const Listing listing_;
    std::optional<trace::Writer> writer_;
    std::atomic<bool> has_failed_{false};

    std::mutex mutex_;
    std::map<int, Worker> workers_;
};

}  // namespace warpwave::simulation
