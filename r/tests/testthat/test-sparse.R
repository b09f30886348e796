test_that("a dgCMatrix stays sparse, and agrees with the Matrix package", {
  skip_if_not_installed("Matrix")
  host <- Matrix::rsparsematrix(6, 6, 0.3) + Matrix::Diagonal(6, 4)
  dimnames(host) <- list(letters[1:6], LETTERS[1:6])
  s <- gpuArray(host)
  dense <- as.matrix(host)
  b <- matrix(rnorm(12), 6)

  expect_identical(gpuGather(s), host)
  expect_identical(gpuGather(unserialize(serialize(s, NULL))), host)
  for (f in c(t, crossprod, tcrossprod, abs, `-`, function(x) x %*% x, function(x) 2 * x - x * x / 4,
              function(x) x[-1, ])) {
    expect_s4_class(f(s), "gpuSparse")
    expect_equal(as.matrix(f(s)), f(dense))
  }
  for (f in c(rowSums, colMeans, sum, range, dim, exp, function(x) x %*% b, function(x) 1:6 %*% x, function(x) x + 1,
              function(x) crossprod(gpuArray(b), x), function(x) solve(x, b), function(x) solve(x, 1:6))) {
    expect_equal(gpuGather(f(s)), gpuGather(f(dense)))
  }
  expect_error(s %*% 1:5, class = "ambidex_shape_error")
  expect_error(solve(s * 0, b), class = "ambidex_numerical_error")

  huge <- gpuArray(Matrix::sparseMatrix(1e5, 9e4, x = 2, dims = c(1e5, 9e4)))
  expect_identical(sum(huge %*% rep(3, 9e4)), 6)
})
