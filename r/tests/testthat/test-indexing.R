test_that("one subscript selects as in base R", {
  agree(samples, expressions = calls(
    "[", f(v, 2), f(v, -1), f(v, c(4, 0, 1, 1)), f(v, c(2, NA, 9)), f(v, c("d", "x")), f(v, TRUE), f(v, NA), f(v, lgl),
    f(v, NULL), f(v, c(-1, 1)), f(v, 2.9), f(gaps, gaps > 0), f(gaps, 6:1), f(gaps, -int[1]), f(gaps, abs(int)),
    f(m, m > 0), f(m, order(m)), f(m, 5:7), f(m, cbind(1:2, 3:2)), f(m, cbind("b", "C")), f(line, 2:3), f(line, 2),
    f(z, c(1, NA)), f(none, 1), f(lgl, -2), f(m, holes[1:3, c(1, 1)] %% 3L + 1L), f(gaps, factor(c("b", "a")))
  ), v[], m[[2, "B"]], v[["b"]], v[[9]], head(v, 2), tail(gaps, 2))
})

test_that("several subscripts select as in base R", {
  agree(samples, m[2, ], m[, "B"], m[, ], m[-1, -2], m[c(3, 1), c(3, 1, 1)], m[2, 3], m[2, , drop = FALSE],
        m[lgl, ], m[v > 0, 2:3], m[c(NA, 1), c(2, NA)], m[0, ], m[NULL, 1], m[5, 1], m[, "x"], m[1, 1, 1], v[1, 1],
        m[order(v), ], m[c(1, 3), ], holes[2, ], cube[2, , ], cube[, , 4], cube[1, 2, 3], cube[2:1, , c(4, 1, 2)],
        cube[, -1, 1, drop = FALSE], cube[, 1, ], cube[2:1, 1, ], (function(i) m[i, 2])())
})

test_that("replacement agrees", {
  agree(samples, expressions = calls(
    "[<-", f(v, 2, value = 9), f(v, -1, value = 1:3), f(v, c(1, 1), value = 5:6), f(v, 6, value = 1),
    f(v, "new", value = 1), f(int, 1, value = 0.5), f(lgl, 2, value = 3L), f(v, 1, value = 1i), f(v, value = 0),
    f(gaps, gaps > 0, value = 0), f(gaps, gaps > 0, value = 1:3), f(m, m > 0, value = m[m > 0] * 2),
    f(v, 1:3, value = 1:2), f(v, 1, value = none), f(v, 0, value = none), f(v, c(1, NA), value = 0),
    f(m, 2, TRUE, value = 1:3), f(m, -1, c(3, 1), value = 1:6), f(m, c(4, 1), c(3, 1), value = v),
    f(m, 1:3, 1, value = 1:2), f(m, lgl, 1, value = NA), f(m, cbind(1:2, 2:3), value = 0), f(m, 9, 1, value = 0),
    f(cube, 2, "q", 2:3, value = -1), f(m, order(v), 1, value = v)
  ), `[[<-`(m, 2, 3, value = 0), `[[<-`(v, 2, value = 1:2))
})

test_that("every earlier value survives writes in place", {
  host <- matrix(0, 100, 100)
  x <- gpuArray(host)
  kept <- list()
  for (i in 1:60) {
    x[, i + 1] <- x[, i] + i
    host[, i + 1] <- host[, i] + i
    x[c(7, 7, i)] <- 1:3 * i
    host[c(7, 7, i)] <- 1:3 * i
    if (i %% 7 == 0) kept[[length(kept) + 1]] <- list(x, x * 2, host)
  }
  for (entry in kept[sample(length(kept))]) {
    expect_identical(gpuGather(entry), list(entry[[3]], entry[[3]] * 2, entry[[3]]))
  }
})

test_that("a loop of writes does not copy the array", {
  x <- gpuWait(gpuArray(matrix(0, 1000, 1000)))
  gc()
  before <- gpuMemory()
  for (i in 1:10) gpuWait(x[, i + 1] <- x[, i] + 1, x)
  expect_lt(gpuMemory() - before, 8e6)
  expect_identical(x[[1, 11]], 10)
})
