// Sums of products over chosen axes.
#pragma once

#include <string_view>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex {

/// Sums products over the last `count` axes of `a` and the first `count` of `b`.
Array tensordot(const Array& a, const Array& b, int count = 2);

/// Sums products over each axis `a_axes[i]` of `a` and `b_axes[i]` of `b`. The result has the other axes of
/// `a`, then those of `b`.
Array tensordot(const Array& a, const Array& b, const Shape& a_axes, const Shape& b_axes);

/// The sum of `conj(a) * b` along `axis` of each. The other axes broadcast.
Array vecdot(const Array& a, const Array& b, int axis = -1);

/// The sum of products that Einstein's notation describes, such as "ij,jk->ik". Without an arrow the result
/// has the letters that occur once, in the order of their codes. "..." stands for axes that broadcast. The
/// operands are taken in a cheap order, by matrix products or within one fused reduction.
Array einsum(std::string_view subscripts, const std::vector<Array>& operands);

/// The Kronecker product: blocks of `b`, each times one element of `a`. The two are aligned at their last
/// axes.
Array kron(const Array& a, const Array& b);

}  // namespace ambidex
