#pragma once

#include <array>

#include "runtime/observer.hpp"

namespace warpwave::runtime {

// The arguments of a call, laid out as a struct of them would be.
template <typename... Values>
class Packed {
  public:
    explicit Packed(const Values&... values) { (append(values), ...); }

    Arguments view() const { return {bytes_.data(), size_}; }

  private:
    template <typename Value>
    void append(const Value& value) {
        constexpr std::size_t value_size = sizeof(Value);  // NOLINT(bugprone-sizeof-expression)
        size_ = (size_ + alignof(Value) - 1) / alignof(Value) * alignof(Value);
        __builtin_memcpy(bytes_.data() + size_, &value, value_size);
        size_ += value_size;
    }

    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
    static constexpr std::size_t most_bytes = (((sizeof(Values) + 7) / 8 * 8) + ... + 0);

    alignas(8) std::array<char, most_bytes> bytes_{};
    std::size_t size_ = 0;
};

}  // namespace warpwave::runtime
