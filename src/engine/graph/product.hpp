// The matrix product. The engine knows this primitive by name, so that it can fold scalings and sums into it,
// and overlap its copies with its arithmetic.
#pragma once

#include "engine/graph/primitive.hpp"

namespace ambidex::engine {

/// alpha a b, plus beta c if there is a third input. The batch axes of a and b broadcast.
class MatrixProduct : public Primitive {
 public:
  MatrixProduct(const Work& work, double alpha, double beta = 0)
      : Primitive("matmul", work), alpha_(alpha), beta_(beta) {}

  double alpha() const { return alpha_; }
  backend::Product describe(std::span<const backend::View> inputs, const backend::View& result) const;

  bool accepts(std::size_t input, const Shape& shape, const Strides& strides) const override;
  bool overwrites_last_input() const override { return beta_ != 0; }
  backend::Status run(const backend::Backend& backend, std::span<const backend::View> inputs,
                      const backend::View& result) const override {
    return backend.matmul(describe(inputs, result));
  }

 private:
  double alpha_;
  double beta_;
};

}  // namespace ambidex::engine
