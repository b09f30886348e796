operators <- c("+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "|")

test_that("operators keep types, names, recycling and NA", {
  agree(samples, expressions = calls(
    operators, f(v, int), f(int, lgl), f(lgl, lgl), f(int, 2L), f(-3L, int), f(int, 0L), f(v, NA), f(gaps, 2),
    f(m, v), f(1:3, m), f(holes, m), f(v, 1:3), f(z, v), f(none, v), f(m, none), f(v, NULL), f(line, 3:1),
    f(m, t(m)), f(m, 1:24), f(v, "a")[0][[1]]
  ))
  agree(samples, -int, -lgl, +lgl, -m, !gaps, !lgl, !z, 1 / (int * -1L), xor(lgl, v), v * 2i)
})

test_that("operators have base R's special values, on arrays long enough to fuse", {
  special <- c(-Inf, -2, -1, -0.5, -0, 0, 0.1, 1, 3, Inf)
  for (absent in c(NA, NaN)) {
    grid <- lapply(expand.grid(a = c(special, absent), b = c(special, absent)), rep, 10)
    agree(grid, expressions = calls(operators, f(a, b)), a^0.5, a^-1, a^3, a^0, 1^a, (-2)^a)
  }
})

test_that("the Math group agrees", {
  functions <- setdiff(c(getGroupMembers("Math"), "round", "signif", getGroupMembers("Complex")), "log")
  inputs <- c(samples, list(long = rep(c(-1.5, -1, 0, 0.3, 2.5, Inf, NA, NaN), 200)))
  agree(inputs, expressions = calls(grep("^cum", functions, value = TRUE, invert = TRUE), f(long), f(int), f(m), f(z)),
        log(long), log(m, 3), log(v, base = 2), log(int, 10), round(m, 2), signif(m, 2))
  agree(inputs, expressions = calls(c("is.na", "is.nan", "is.finite", "is.infinite", "anyNA"), f(long), f(holes), f(v)))
})

test_that("integers overflow to NA, with a warning", {
  large <- gpuArray(c(1L, .Machine$integer.max))
  expect_warning(sum <- large + 1L, "integer overflow")
  expect_identical(as.vector(sum), c(2L, NA))
  expect_warning(product <- large * large, "integer overflow")
  expect_identical(as.vector(product), c(1L, NA))
  expect_warning(totals <- cumsum(c(large, -5L)), "integer overflow")
  expect_identical(as.vector(totals), c(1L, NA, NA))
  expect_silent(large - large)
})

test_that("ifelse, pmin and pmax agree", {
  agree(samples, ifelse(m > 0, m, 0), ifelse(lgl, int, 9L), ifelse(int, 1:2, v), ifelse(v > 0, "up", "down"),
        ifelse(c(TRUE, FALSE), v, 0), ifelse(TRUE, 1, stop()), pmax(m, 0), pmin(0, v), pmax(int, lgl),
        pmin(gaps, 1, 0:1, na.rm = TRUE), pmax(1:3, 2L), base::pmax(v, 1))
})

test_that("an expression runs as one step", {
  x <- gpuArray(matrix(runif(1e4), 100))
  y <- ifelse(x > 0.5, exp(-x^2), sqrt(x) * 1:100)
  expect_length(grep("\\b(cpu|gpu)\\b", capture.output(gpuExplain(y))[-1]), 1)
})

test_that("mistakes are conditions that say what was received", {
  m <- gpuArray(samples$m)
  expect_error(m + t(m), "4 x 3.*3 x 4", class = "ambidex_shape_error")
  expect_warning(m + 1:5, "not a multiple")
  expect_error(gpuArray("a"), "\"a\"", class = "ambidex_type_error")
  expect_error(gpuArray(factor(1)), "factor", class = "ambidex_error")
})
