// An operation that is one call to a back end, rather than part of a fused kernel.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "backend/backend.hpp"
#include "engine/graph/work.hpp"

namespace ambidex::engine {

/// The engine stores its inputs, chooses a device, brings them there, and allocates the result in row-major
/// order. So a primitive only says what it costs, and makes the call.
class Primitive : public std::enable_shared_from_this<Primitive> {
 public:
  /// `name` is for errors and reports, and must outlive the primitive.
  Primitive(std::string_view name, const Work& work) : name_(name), work_(work) {}
  virtual ~Primitive() = default;

  std::string_view name() const { return name_; }
  const Work& work() const { return work_; }

  /// Whether it can read an input where that lies. If not, it gets a row-major copy.
  virtual bool accepts(std::size_t /*input*/, const Shape& shape, const Strides& strides) const {
    return is_row_major(shape, strides);
  }

  /// Whether the result starts as the last input, which `run` changes. It has that input's own memory if
  /// nothing else needs it, and else a copy.
  virtual bool overwrites_last_input() const { return false; }

  virtual backend::Status run(const backend::Backend& backend, std::span<const backend::View> inputs,
                              const backend::View& result) const = 0;

 private:
  std::string_view name_;
  Work work_;
};

}  // namespace ambidex::engine
