#include "backends/oclgrind/run.hpp"

#include <oclgrind/Kernel.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

namespace warpwave::simulation {
namespace {

using oclgrind::WorkItem;

trace::Triple triple_of(const oclgrind::Size3& size) { return {size.x, size.y, size.z}; }

}  // namespace

Run::Run(const oclgrind::KernelInvocation& invocation, std::unique_ptr<Order> order)
    : invocation_(invocation),
      order_(std::move(order)),
      listing_(*invocation.getKernel()->getFunction()) {
    if (order_->trace_bytes == 0) return;
    const trace::Launch launch{order_->dispatch,
                               order_->object,
                               invocation.getKernel()->getName(),
                               triple_of(invocation.getGlobalSize()),
                               triple_of(invocation.getLocalSize()),
                               triple_of(invocation.getGlobalOffset())};
    writer_.emplace(launch, order_->trace_bytes);
}

Run::Worker& Run::this_worker() {
    const std::lock_guard lock(mutex_);
    return workers_.try_emplace(invocation_.getWorkerID(), *this).first->second;
}

void Run::end() {
    if (has_failed_) return;
    Results results{.executions = std::vector<std::uint64_t>(listing_.size())};
    for (const auto& [id, worker] : workers_) {
        results.totals.add(worker.totals_);
        for (std::size_t offset = 0; offset < listing_.size(); ++offset) {
            const std::uint64_t count = worker.executions_[offset];
            results.executions[offset] += count;
            results.totals.instructions[number(listing_.class_of(offset))] += count;
        }
    }
    if (writer_) results.trace = std::move(*writer_).finish();
    order_->on_end(std::move(results), listing_);
}

void Run::Worker::count(const trace::Access& access) {
    Totals::Traffic& traffic = totals_.traffic[number(access.space)][number(access.operation)];
    ++traffic.accesses;
    traffic.bytes += access.size_bytes;
}

void Run::Worker::on_instruction(const WorkItem& item, const llvm::Instruction* instruction) {
    offset_ = run_.listing_.offset_of(instruction, offset_ + 1);
    ++executions_[offset_];
    for (trace::Access& access : accesses_) {
        if (access.space == trace::Space::global && access.operation == trace::Operation::load &&
            run_.listing_.loads_constants(offset_)) {
            access.space = trace::Space::constant;
        }
        count(access);
    }
    if (item.getState() == WorkItem::BARRIER) ++totals_.barriers;
    if (run_.writer_ && !run_.writer_->is_full()) write(*run_.writer_, item);
    accesses_.clear();
}

void Run::Worker::write(trace::Writer& writer, const WorkItem& item) {
    if (&item != traced_item_) {
        writer.switch_to(triple_of(item.getWorkGroup()->getGroupID()),
                         triple_of(item.getLocalID()));
    }
    if (writer.has_run(offset_)) {
        writer.add_instruction(offset_);
    } else {
        const records::Instruction described = run_.listing_.describe(offset_);
        writer.add_instruction({offset_, run_.listing_.class_of(offset_), described.line,
                                described.text, described.function, described.file});
    }
    for (const trace::Access& access : accesses_) writer.add_access(access);

    const WorkItem::State state = item.getState();
    if (state == WorkItem::BARRIER) writer.add_barrier();
    if (state == WorkItem::FINISHED) writer.add_finish();
    traced_item_ = state == WorkItem::READY ? &item : nullptr;
}

void Run::Worker::on_group_access(const trace::Access& access) {
    count(access);
    if (run_.writer_) run_.writer_->add_group_access(access);
}

}  // namespace warpwave::simulation
