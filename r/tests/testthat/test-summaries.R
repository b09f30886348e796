test_that("summaries agree, with and without NA", {
  inputs <- c(samples, list(absent = c(NA_real_, NA), mixed = c(NaN, NA, 1), large = c(.Machine$integer.max, 1L),
                            long = c(rnorm(3000), NA)))
  agree(inputs, expressions = calls(
    c(getGroupMembers("Summary"), "mean", "median", "var", "sd"), f(v), f(gaps), f(gaps, na.rm = TRUE), f(nan), f(int),
    f(int, na.rm = TRUE), f(lgl), f(lgl, na.rm = TRUE), f(none), f(absent, na.rm = TRUE), f(large), f(long),
    f(long, na.rm = TRUE)
  ), max(mixed), min(mixed), sum(z), prod(z), mean(z), max(z), max(int, 9, v, na.rm = TRUE), range(gaps, finite = TRUE),
  mean(v, trim = 0.3), all(lgl[-3]), any(lgl[2:3]), quantile(m))
})

test_that("row and column summaries agree", {
  inputs <- c(samples, list(long = matrix(c(NA, rnorm(2999)), 50)))
  agree(inputs, expressions = calls(
    c("rowSums", "colSums", "rowMeans", "colMeans"), f(m), f(holes), f(holes, na.rm = TRUE), f(holes > 3), f(cube),
    f(cube, dims = 2), f(v), f(m[0, ]), f(long)
  ))
})

test_that("running totals and differences agree", {
  agree(samples, expressions = calls(
    c("cumsum", "cumprod", "cummax", "cummin", "diff"), f(v), f(gaps), f(nan), f(int), f(lgl), f(m), f(none), f(z)
  ), diff(m, 2), diff(v, differences = 2), diff(v, 0))
})

test_that("sorting and searching agree", {
  inputs <- c(samples, list(ties = sample(c(1:9, NA), 2000, TRUE), noise = rnorm(2000)))
  agree(inputs, expressions = calls(
    c("sort", "order"), f(v), f(gaps), f(lgl), f(m), f(z), f(none), f(ties), f(ties, decreasing = TRUE),
    f(gaps, na.last = FALSE), f(gaps, na.last = NA), f(int, na.last = TRUE, decreasing = TRUE)
  ), order(ties, noise), order(ties, 2000:1), order(lgl, letters[4:1]), order(v, gaps), order(c("b", "a")),
  which(lgl), which(v > 0), which(m > 0, arr.ind = TRUE), which(v), which.max(v), which.min(gaps), which.max(none),
  unique(ties))
})
