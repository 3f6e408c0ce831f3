#include "records/thread_trace_writer.hpp"

#include <utility>

#include "base/varint.hpp"

namespace warpwave::records::thread_trace {
namespace {

std::uint64_t index_of(const Triple& place, const Triple& extent) {
    return place[0] + extent[0] * (place[1] + extent[1] * place[2]);
}

}  // namespace

Writer::Writer(const Launch& launch, std::size_t most_bytes)
    : most_bytes_(most_bytes),
      group_(launch.group),
      group_counts_(group_counts(launch)),
      bytes_(start_mark) {
    bytes_ += version;
    append_varint(bytes_, number(launch.dispatch));
    append_varint(bytes_, number(launch.object));
    for (const Triple& triple : {launch.grid, launch.group, launch.grid_offset}) {
        for (const std::uint64_t value : triple) append_varint(bytes_, value);
    }
    put_text(launch.kernel);
}

void Writer::put(Token token, std::initializer_list<std::uint64_t> numbers) {
    end_run();
    bytes_ += static_cast<char>(token);
    for (const std::uint64_t value : numbers) append_varint(bytes_, value);
}

void Writer::put_text(std::string_view text) {
    bytes_ += text.substr(0, text.find('\0'));
    bytes_ += '\0';
}

void Writer::end_run() {
    if (run_length_ > 0) bytes_ += static_cast<char>(std::exchange(run_length_, 0) - 1);
}

void Writer::switch_to(const Triple& group_id, const Triple& local_id) {
    const std::uint64_t item =
        index_of(group_id, group_counts_) * group_[0] * group_[1] * group_[2] +
        index_of(local_id, group_);
    if (is_full() || item == work_item_) return;
    put(Token::other_work_item, {zigzag(item - work_item_)});
    work_item_ = item;
}

void Writer::add_instruction(std::uint64_t offset) {
    if (is_full()) return;
    const std::size_t instruction = numbers_[offset];
    if (instruction != predictor_.expected_instruction()) {
        put(Token::other_instruction, {instruction});
    } else if (++run_length_ == longest_run) {
        end_run();
    }
    predictor_.learn_instruction(instruction);
}

void Writer::add_instruction(const Instruction& instruction) {
    if (is_full()) return;
    const unsigned names = (instruction.function != function_ ? has_function : 0) |
                           (instruction.file != file_ ? has_file : 0);
    put(Token::new_instruction,
        {instruction.offset, number(instruction.kind), instruction.line, names});
    put_text(instruction.text);
    if ((names & has_function) != 0) put_text(function_ = instruction.function);
    if ((names & has_file) != 0) put_text(file_ = instruction.file);

    if (instruction.offset >= numbers_.size()) {
        numbers_.resize(instruction.offset + 1, Predictor::none);
    }
    numbers_[instruction.offset] = predictor_.add_instruction();
    predictor_.learn_instruction(numbers_[instruction.offset]);
}

void Writer::add_access(const Access& access) {
    if (is_full()) return;
    const Access& last = predictor_.stream().last;
    const std::uint64_t step = zigzag(access.address - last.address);
    if (access == predictor_.stream().expected()) {
        bytes_ += static_cast<char>(first_access_token + std::exchange(run_length_, 0));
    } else if (access == Access{last.operation, last.space, access.address, last.size_bytes}) {
        put(Token::moved_access, {step});
    } else {
        put(Token::new_access,
            {number(access.operation), number(access.space), access.size_bytes, step});
    }
    predictor_.learn_access(access);
}

void Writer::leave(Token token) {
    if (is_full()) return;
    put(token);
    ++work_item_;
    is_in_group_copy_ = false;
}

void Writer::add_group_access(const Access& access) {
    if (!is_full() && !std::exchange(is_in_group_copy_, true)) {
        put(Token::group_copy);
        predictor_.begin_group_copy();
    }
    add_access(access);
}

std::string Writer::finish() && {
    if (!is_full()) {
        put(Token::end);
        const auto checksum = checksum_of(bytes_);
        bytes_.append(checksum.data(), checksum.size());
        bytes_ += end_mark;
    }
    if (is_full()) bytes_.resize(most_bytes_);
    return std::move(bytes_);
}

}  // namespace warpwave::records::thread_trace
