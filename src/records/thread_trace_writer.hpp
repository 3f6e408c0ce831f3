#pragma once

#include <string>

#include "records/thread_trace_coding.hpp"

namespace warpwave::records::thread_trace {

// Writes the trace of one launch. Its calls come in the order of a Visitor's.
class Writer {
  public:
    Writer(const Launch& launch, std::size_t most_bytes);

    // If so, further calls change nothing.
    bool is_full() const { return bytes_.size() >= most_bytes_; }

    void switch_to(const Triple& group_id, const Triple& local_id);

    // The first form is for an offset that has run before.
    bool has_run(std::uint64_t offset) const {
        return offset < numbers_.size() && numbers_[offset] != Predictor::none;
    }
    void add_instruction(std::uint64_t offset);
    void add_instruction(const Instruction& instruction);

    void add_access(const Access& access);
    void add_barrier() { leave(Token::barrier); }
    void add_finish() { leave(Token::finish); }
    void add_group_access(const Access& access);

    // A whole trace, or its first `most_bytes`.
    std::string finish() &&;

  private:
    void put(Token token, std::initializer_list<std::uint64_t> numbers = {});
    void put_text(std::string_view text);
    void end_run();
    void leave(Token token);

    const std::size_t most_bytes_;
    const Triple group_;
    const Triple group_counts_;
    std::string bytes_;
    Predictor predictor_;
    std::vector<std::size_t> numbers_;  // the predictor's, by offset
    std::string function_;
    std::string file_;
    unsigned run_length_ = 0;
    std::uint64_t work_item_ = 0;  // that a reader takes the next instruction to be of
    bool is_in_group_copy_ = false;
};

}  // namespace warpwave::records::thread_trace
