// The first rungs of the ladders, as one would write them without a library. Matrices are row-major.
#pragma once

namespace bench {

/// c = a b, where a is m × k and b is k × n.
struct PlainProduct {
  const float* a;
  const float* b;
  float* c;
  int m;
  int k;
  int n;
};

void multiply_serially(const PlainProduct& product);
void multiply_with_openmp(const PlainProduct& product);
void multiply_with_blas(const PlainProduct& product);

/// Gauss-Jordan elimination of [A I], with partial pivoting.
void invert_serially(const double* a, double* inverse, int n);

}  // namespace bench
