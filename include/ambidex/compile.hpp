// Recording a function once, and replaying it with no interpreter and no planning. See docs/compile.md.
#pragma once

#include <array>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex {

/// What one run of a function did. Copies share it.
class Recording {
 public:
  /// Does the same to other arguments of the same shapes and types, and returns the results. It does nothing,
  /// and returns nothing, if the arguments hold indices for which the function must be recorded again.
  std::optional<std::vector<Array>> replay(std::span<Array* const> arguments,
                                           std::span<const Scalar> numbers) const;

 private:
  friend class Recorder;
  struct State;
  std::shared_ptr<State> state_;
};

/// Records this thread's work while it lives. Front ends build their own `compile` on it.
class Recorder {
 public:
  explicit Recorder(std::span<const Array> arguments);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// The copies that the function must be given in place of the arguments.
  std::span<Array> arguments();

  /// A 0-d array for the next of the numbers that a replay is given. Without a type, it adopts the precision
  /// of the arrays that it meets, as a plain number does.
  Array number(const Scalar& value, std::optional<DType> dtype = std::nullopt);

  /// Ends the recording. A replay leaves its arguments as `arguments()` are now.
  Recording finish(std::span<const Array> results);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Whether this thread is recording a function.
bool is_recording();

/// Whether `x` stands for a plain number, as one from `Recorder::number` without a type does.
bool is_weak(const Array& x);

namespace detail {

/// The recordings of one function.
class Recordings {
 public:
  using Body = std::function<std::vector<Array>(std::span<Array> arguments, std::span<const Array> numbers)>;
  std::vector<Array> run(std::span<Array* const> arguments, std::span<const Scalar> numbers,
                         const Body& body);

 private:
  struct Entry {
    std::vector<std::pair<DType, Shape>> signature;
    Recording recording;
  };
  std::vector<Entry> entries_;
};

}  // namespace detail

/// The result of `compile`. Only one thread at a time may call it.
template <class Function>
class Compiled {
 public:
  explicit Compiled(Function function) : function_(std::move(function)) {}

  /// Each argument is an Array or a floating-point number.
  template <class... Arguments>
  auto operator()(Arguments&&... given) {
    static_assert(
        ((is_array<Arguments> || std::floating_point<std::decay_t<Arguments>>)&&...),
        "a compiled function takes arrays and floating-point numbers. Capture anything else by value");
    using Returned = std::invoke_result_t<Function&, Passed<Arguments>...>;
    std::array<Array, sizeof...(given)> unchanging;
    std::vector<Array*> arrays;
    std::vector<Scalar> numbers;
    const auto sort = [&]<class T>(T&& argument) {
      if constexpr (std::same_as<T, Array&>) {
        arrays.push_back(&argument);
      } else if constexpr (is_array<T>) {
        arrays.push_back(&(unchanging[arrays.size()] = std::forward<T>(argument)));
      } else {
        numbers.emplace_back(argument);
      }
    };
    (sort(std::forward<Arguments>(given)), ...);
    std::vector<Array> results = recordings_.run(arrays, numbers, [&](auto stand_ins, auto number_arrays) {
      return record<Returned, Arguments...>(stand_ins.begin(), number_arrays.begin());
    });
    if constexpr (std::same_as<Returned, Array>) return std::move(results.front());
    if constexpr (std::same_as<Returned, std::vector<Array>>) return results;
  }

 private:
  template <class T>
  static constexpr bool is_array = std::same_as<std::decay_t<T>, Array>;
  template <class T>
  using Passed = std::conditional_t<std::same_as<T, Array&>, Array&, const Array&>;

  template <class Returned, class... Arguments>
  std::vector<Array> record(auto array, auto number) {
    const auto next = [&]<class T>(std::type_identity<T>) -> Passed<T> {
      if constexpr (is_array<T>) {
        return *array++;
      } else {
        return *number++;
      }
    };
    const std::tuple<Passed<Arguments>...> passed{next(std::type_identity<Arguments>())...};
    if constexpr (std::is_void_v<Returned>) {
      std::apply(function_, passed);
      return {};
    } else {
      static_assert(std::same_as<Returned, Array> || std::same_as<Returned, std::vector<Array>>,
                    "a compiled function returns nothing, an Array or a vector of them");
      return {std::apply(function_, passed)};
    }
  }

  Function function_;
  detail::Recordings recordings_;
};

/// `function`, recorded once for each set of shapes and types and replayed after that. It may change the
/// arguments that it takes as `Array&`, and gets each number as a 0-d array. It throws CompileError if it
/// reads a value that depends on its arguments, draws random numbers, or uses an array that it has captured.
template <class Function>
Compiled<Function> compile(Function function) {
  return Compiled<Function>(std::move(function));
}

}  // namespace ambidex
