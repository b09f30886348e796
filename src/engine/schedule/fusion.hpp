// Turns element-wise nodes into one kernel.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/schedule/plan.hpp"

namespace ambidex::engine {

/// For each slot, its strides if it is data by the time of some step.
using StoredStrides = std::vector<std::optional<Strides>>;

/// Builds one step's kernel and members. Whatever it cannot fuse must be stored already.
class Fuser {
 public:
  Fuser(const Structure& structure, const StoredStrides& stored, PlanStep& step);

  /// Makes the program that computes `values` over a loop nest of `shape`. Each result combines by `add`
  /// until the caller says otherwise.
  void fuse(std::span<const Slot> values, const Shape& shape);

  /// Notes that the step's result refers to this node, which is fused already or else is data.
  void use(Slot slot) { ++step_.members[member(slot)].uses; }

  /// Strides for a result that let the program walk it and its inputs in the same order.
  Strides result_strides() const;

  /// Adds the next result's stream, whose strides have the rank of the loop nest.
  void add_output(DType dtype, const Strides& strides, std::size_t bytes);

  /// Simplifies the launch.
  void finish();

 private:
  static constexpr std::uint32_t absent = ~std::uint32_t{0};

  std::size_t operand_count(Slot slot) const;
  std::uint32_t member(Slot slot);
  void add_member(Slot slot, std::size_t input_count);
  void translate(Slot slot);
  void emit(Slot slot, const backend::Instruction& instruction);
  void emit_shifted(Slot slot);
  void emit_stream(Slot slot, Slot shown, const Strides& strides);

  const Structure& structure_;
  const StoredStrides& stored_;
  PlanStep& step_;
  std::vector<std::uint32_t> members_;               ///< For each slot.
  std::vector<std::uint32_t> values_;                ///< For each slot, the instruction that gives its value.
  std::vector<std::pair<Slot, double>> read_bytes_;  ///< For each storage.
};

/// Strides under which a result of `shape` lies in the same order as the first of `inputs` that moves along
/// every axis, or in row-major order if any of those does. The inputs' strides have the rank of `shape`.
Strides strides_following(const Shape& shape, std::span<const Strides> inputs);

/// Whether two sets of strides give each element of `shape` the same offset.
bool walk_alike(const Shape& shape, const Strides& a, const Strides& b);

/// Marks a stream as one of memory, before it has an address.
void* unbound_address();

/// Copies between two regions of one shape.
Kernel copy_kernel(DType dtype, const Layout& from, const Layout& to);

}  // namespace ambidex::engine
