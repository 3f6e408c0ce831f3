#include "records/thread_trace.hpp"

#include <algorithm>
#include <deque>

#include "base/varint.hpp"
#include "records/thread_trace_coding.hpp"

namespace warpwave::records::thread_trace {
namespace {

void require(bool is_valid) {
    if (!is_valid) throw Error("a thread trace is damaged");
}

std::uint64_t checked_product(std::uint64_t first, const Triple& others) {
    for (const std::uint64_t factor : others) {
        require(!__builtin_mul_overflow(first, factor, &first));
    }
    return first;
}

Triple place_of(std::uint64_t index, const Triple& extent) {
    return {index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]};
}

// Reads one launch. It throws an Error where the bytes end or make no sense, before it visits
// anything of that token.
class Parser {
  public:
    Parser(std::string_view bytes, Visitor& visitor) : in_(bytes), visitor_(visitor) {}

    void read_header();
    void read_tokens();

    bool has_launch() const { return item_count_ != 0; }

  private:
    enum class State : std::uint8_t { between_items, in_item, in_group_copy };

    std::uint8_t take_byte();
    std::string_view take_text();

    template <typename Value>
    Value take_up_to(Value last) {
        const std::uint64_t value = take_varint(in_);
        require(value <= static_cast<std::uint64_t>(last));
        return static_cast<Value>(value);
    }

    void read_token(Token token);
    std::size_t take_new_instruction();
    Access take_new_access();
    Access take_moved_access();
    void enter();
    void run(std::size_t instruction);
    void run_as_expected(unsigned count);
    void access(const Access& made);
    void leave();

    std::string_view in_;
    Visitor& visitor_;
    Launch launch_;
    Triple group_counts_{};
    std::uint64_t group_size_ = 0;
    std::uint64_t item_count_ = 0;
    std::deque<Instruction> instructions_;
    Predictor predictor_;
    State state_ = State::between_items;
    std::uint64_t next_item_ = 0;
};

std::uint8_t Parser::take_byte() {
    require(!in_.empty());
    const auto byte = static_cast<std::uint8_t>(in_.front());
    in_.remove_prefix(1);
    return byte;
}

std::string_view Parser::take_text() {
    const std::size_t length = in_.find('\0');
    require(length != std::string_view::npos);
    const std::string_view text = in_.substr(0, length);
    in_.remove_prefix(length + 1);
    return text;
}

void Parser::read_header() {
    require(in_.starts_with(start_mark));
    in_.remove_prefix(start_mark.size());
    require(take_byte() == version);
    launch_.dispatch = static_cast<DispatchId>(take_varint(in_));
    launch_.object = static_cast<CodeObjectId>(take_varint(in_));
    for (Triple* triple : {&launch_.grid, &launch_.group, &launch_.grid_offset}) {
        for (std::uint64_t& value : *triple) value = take_varint(in_);
    }
    launch_.kernel = take_text();
    group_size_ = checked_product(1, launch_.group);
    require(group_size_ != 0 && checked_product(1, launch_.grid) != 0);
    group_counts_ = group_counts(launch_);
    item_count_ = checked_product(group_size_, group_counts_);
    visitor_.on_launch(launch_);
}

void Parser::read_tokens() {
    for (unsigned byte = take_byte(); byte != number(Token::end); byte = take_byte()) {
        if (byte < first_access_token) {
            run_as_expected(byte + 1);
        } else if (byte < first_access_token + longest_run) {
            run_as_expected(byte - first_access_token);
            access(predictor_.stream().expected());
        } else {
            read_token(static_cast<Token>(byte));
        }
    }
}

void Parser::read_token(Token token) {
    switch (token) {
        case Token::new_instruction:
            return run(take_new_instruction());
        case Token::other_instruction:
            return run(take_varint(in_));
        case Token::new_access:
            return access(take_new_access());
        case Token::moved_access:
            return access(take_moved_access());
        case Token::barrier:
            leave();
            return visitor_.on_barrier();
        case Token::finish:
            leave();
            return visitor_.on_finish();
        case Token::other_work_item:
            next_item_ += unzigzag(take_varint(in_));
            state_ = State::between_items;
            return;
        case Token::group_copy:
            require(state_ == State::between_items && !instructions_.empty());
            state_ = State::in_group_copy;
            return predictor_.begin_group_copy();
        default:
            require(false);
    }
}

std::size_t Parser::take_new_instruction() {
    Instruction added{.function = "", .file = ""};
    if (!instructions_.empty()) added = instructions_.back();
    added.offset = take_varint(in_);
    added.kind = take_up_to(Class::call);
    added.line = take_up_to(std::numeric_limits<std::uint32_t>::max());
    const unsigned names = take_up_to(has_function | has_file);
    added.text = take_text();
    if ((names & has_function) != 0) added.function = take_text();
    if ((names & has_file) != 0) added.file = take_text();
    instructions_.push_back(added);
    return predictor_.add_instruction();
}

Access Parser::take_new_access() {
    const Operation operation = take_up_to(Operation::atomic);
    const Space space = take_up_to(Space::local);
    const std::uint64_t size_bytes = take_varint(in_);
    return {operation, space, take_moved_access().address, size_bytes};
}

Access Parser::take_moved_access() {
    Access moved = predictor_.stream().last;
    moved.address += unzigzag(take_varint(in_));
    return moved;
}

void Parser::enter() {
    require(next_item_ < item_count_);
    WorkItem item{.number = next_item_,
                  .local_id = place_of(next_item_ % group_size_, launch_.group),
                  .group_id = place_of(next_item_ / group_size_, group_counts_)};
    for (std::size_t axis = 0; axis < item.global_id.size(); ++axis) {
        const std::uint64_t place = item.group_id[axis] * launch_.group[axis] + item.local_id[axis];
        require(place < launch_.grid[axis]);
        item.global_id[axis] = launch_.grid_offset[axis] + place;
    }
    state_ = State::in_item;
    visitor_.on_work_item(item);
}

void Parser::run(std::size_t instruction) {
    require(instruction < instructions_.size());
    if (state_ != State::in_item) enter();
    predictor_.learn_instruction(instruction);
    visitor_.on_instruction(instructions_[instruction]);
}

void Parser::run_as_expected(unsigned count) {
    for (; count > 0; --count) run(predictor_.expected_instruction());
}

void Parser::access(const Access& made) {
    require(state_ != State::between_items);
    predictor_.learn_access(made);
    state_ == State::in_item ? visitor_.on_access(made) : visitor_.on_group_access(made);
}

void Parser::leave() {
    require(state_ == State::in_item);
    state_ = State::between_items;
    ++next_item_;
}

// False unless it got to the end token.
bool parse(std::string_view bytes, Visitor& visitor) {
    Parser parser(bytes, visitor);
    bool has_ended = true;
    try {
        parser.read_header();
        parser.read_tokens();
    } catch (const Error&) {
        has_ended = false;
    }
    if (parser.has_launch()) visitor.on_launch_end();
    return has_ended;
}

// The bytes reach up to the next start mark. False if anything of them is lost.
bool read_one(std::string_view bytes, Visitor& visitor) {
    const std::size_t end = bytes.find(end_mark);
    if (end == std::string_view::npos) {
        parse(bytes, visitor);
        return false;
    }
    const std::string_view body = bytes.substr(0, end - std::min(end, sizeof checksum_of("")));
    if (!std::ranges::equal(checksum_of(body), bytes.substr(body.size(), end - body.size()))) {
        return false;
    }
    return parse(body, visitor) && end + end_mark.size() == bytes.size();
}

}  // namespace

bool read(std::string_view bytes, Visitor& visitor) {
    if (!start_mark.starts_with(bytes.substr(0, start_mark.size()))) return false;
    if (bytes.size() > start_mark.size() && bytes[start_mark.size()] != version) return false;
    while (!bytes.empty()) {
        const std::string_view one = bytes.substr(0, bytes.find(start_mark, 1));
        if (!read_one(one, visitor)) visitor.on_loss();
        bytes.remove_prefix(one.size());
    }
    return true;
}

}  // namespace warpwave::records::thread_trace
