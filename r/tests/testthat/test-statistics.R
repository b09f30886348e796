tables <- c(samples, list(
  x = matrix(rnorm(300, 1e4), 50, dimnames = list(NULL, letters[1:6])),
  y = matrix(c(rnorm(149), NA), 50),
  flat = cbind(1, 1:4, c(2, 0, 1, 5))
))

test_that("covariance and correlation agree", {
  agree(tables, expressions = calls(
    c("var", "cov", "cor"), f(x), f(y), f(x, y), f(x, x[, 1]), f(v, nan), f(v, 4:1), f(int, v), f(flat), f(flat, m),
    f(y, use = "complete.obs"), f(x, y, use = "complete"), f(y, use = "pairwise"), f(y, use = "all.obs"), f(x, m),
    f(m[1, , drop = FALSE]), f(v)
  ), var(y, na.rm = TRUE), cor(x, method = "spearman"), cor(1:4, m), tolerance = 1e-10)
  expect_warning(cor(gpuArray(tables$flat)), "standard deviation is zero")
})

test_that("scale and sweep agree", {
  agree(tables, scale(x), scale(y), scale(v), scale(m, FALSE), scale(holes, 1:3, FALSE), scale(m, scale = v[1:3]),
        scale(m, 1:2), attr(scale(m), "scaled:center"), sweep(m, 2, colMeans(m)), sweep(m, "row", v, "*"),
        sweep(cube, c(3, 1), matrix(1:8, 4), "+"), sweep(m, 2, 1:2), sweep(diag(4), 1, v), tolerance = 1e-10)
})

test_that("distances agree", {
  without_call <- function(...) `attr<-`(dist(...), "call", NULL)
  agree(tables, expressions = calls(
    "without_call", f(x), f(m, "manhattan"), f(y, "max"), f(y), f(m, "minkowski", p = 3), f(gaps), f(m, "canberra"),
    f(m, diag = TRUE), f(m, "nothing"), f(m, "minkowski", p = -1), f(v[1]), f(m[, 0])
  ), hclust(dist(x))$merge)
})

test_that("Fourier transforms agree", {
  agree(tables, fft(v), fft(z, inverse = TRUE), fft(m), fft(cube, TRUE), fft(none), mvfft(m), mvfft(v))
})

test_that("draws follow set.seed, and have the right moments", {
  draw <- function() as.vector(gpuRnorm(5))
  set.seed(3)
  first <- draw()
  expect_false(any(draw() == first))
  set.seed(3)
  expect_identical(draw(), first)

  n <- 1e5
  cases <- list(list(gpuRunif(n, 1, 3), 2, 1 / 3), list(gpuRnorm(n, 5, 2), 5, 4), list(gpuRexp(n, 4), 1 / 4, 1 / 16),
                list(gpuRgamma(n, 3, 2), 3 / 2, 3 / 4), list(gpuRpois(n, 7), 7, 7), list(gpuRbinom(n, 10, 0.3), 3, 2.1))
  for (case in cases) {
    expect_lt(abs(mean(case[[1]]) - case[[2]]), 5 * sqrt(case[[3]] / n))
    expect_lt(abs(var(case[[1]]) / case[[3]] - 1), 5 * sqrt(8 / n))
  }
  expect_identical(as.matrix(gpuRbinom(c(2, 3), 1:2, 1)), matrix(1:2, 2, 3))
  expect_error(gpuRnorm(3, sd = -1), class = "ambidex_value_error")
  expect_error(gpuRunif(-1), "-1", class = "ambidex_value_error")
})
