// Errors, and size arithmetic that cannot overflow. The adapter prefixes each message with the
// operator's and the node's name.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace onnx_ops {

namespace detail {

template <class T>
std::string to_text(const T& part) {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(part);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string(std::string_view(part));
  } else {
    std::string text;
    for (const auto& item : part) text += (text.empty() ? "" : ", ") + to_text(item);
    return "[" + text + "]";
  }
}

}  // namespace detail

// Throws the parts joined together: text, numbers, and ranges of either.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  std::string message;
  (message.append(detail::to_text(parts)), ...);
  throw std::invalid_argument(message);
}

inline int64_t checked_add(int64_t a, int64_t b, const char* what) {
  int64_t sum;
  if (__builtin_add_overflow(a, b, &sum)) fail(what, " overflows 64 bits: ", a, " + ", b);
  return sum;
}

inline int64_t checked_mul(int64_t a, int64_t b, const char* what) {
  int64_t product;
  if (__builtin_mul_overflow(a, b, &product)) fail(what, " overflows 64 bits: ", a, " * ", b);
  return product;
}

inline int64_t checked_product(std::span<const int64_t> factors, const char* what) {
  int64_t product = 1;
  for (int64_t factor : factors) product = checked_mul(product, factor, what);
  return product;
}

}  // namespace onnx_ops
