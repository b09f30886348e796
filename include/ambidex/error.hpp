// What the library throws, and how it warns.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace ambidex {

/// The base of every exception that the library throws. The library stays usable afterwards.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An argument has a value that the operation cannot use.
struct ValueError : Error {
  using Error::Error;
};

/// Shapes do not fit the operation or each other.
struct ShapeError : ValueError {
  using ValueError::ValueError;
};

/// An axis is out of range or repeated.
struct AxisError : ShapeError {
  using ShapeError::ShapeError;
};

/// A number does not fit the integer type that it must take.
struct OverflowError : ValueError {
  using ValueError::ValueError;
};

/// The operation is not defined for the element type.
struct DTypeError : Error {
  using Error::Error;
};

/// An index is out of range or malformed.
struct IndexError : Error {
  using Error::Error;
};

/// The numbers, rather than their shapes or types, defeat the operation.
struct NumericalError : Error {
  using Error::Error;
};

/// Elimination met a pivot that is exactly zero.
struct SingularMatrix : NumericalError {
  using NumericalError::NumericalError;
};

/// A Cholesky factorisation met a leading minor that is not positive.
struct NotPositiveDefinite : NumericalError {
  using NumericalError::NumericalError;
};

/// The input holds NaN or Inf, or the result overflows.
struct NotFinite : NumericalError {
  using NumericalError::NumericalError;
};

/// The GPU was asked for and is unavailable, or it failed.
struct DeviceError : Error {
  using Error::Error;
};

/// Host or GPU memory ran out, even after caches were emptied.
struct OutOfMemory : Error {
  using Error::Error;
};

/// A file cannot be opened, understood or written.
struct FileError : Error {
  using Error::Error;
};

/// A function that is being compiled does something that a replay could not repeat.
struct CompileError : Error {
  using Error::Error;
};

/// The interrupt check asked long work to stop. Every array keeps its value.
struct Interrupted : Error {
  using Error::Error;
};

/// Something that a caller should know about a result that was still delivered.
struct Warning {
  enum class Kind {
    ill_conditioned,  ///< The result may have no correct digits.
    configuration,    ///< A setting was ignored.
  };
  Kind kind;
  std::string message;
};

using WarningHandler = std::function<void(const Warning&)>;

/// Replaces the handler for all threads and returns the old one. It runs on the thread that made the call,
/// and may throw. The first handler writes one line to std::cerr; an empty one discards warnings.
WarningHandler set_warning_handler(WarningHandler handler);

/// Installs a function that long CPU work polls, on the calling thread, about ten times a second. When it
/// returns true the work throws Interrupted. Returns the old check; null means none.
using InterruptCheck = bool (*)();
InterruptCheck set_interrupt_check(InterruptCheck check);

}  // namespace ambidex
