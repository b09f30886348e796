test_that("values and attributes come back as they went", {
  for (x in samples) expect_identical(gpuGather(gpuArray(x)), x)
  agree(samples, expressions = calls(
    c("as.vector", "as.matrix", "as.array", "as.numeric", "as.integer", "as.logical", "length", "dim", "dimnames",
      "names", "is.matrix", "is.numeric", "t", "rev", "drop", "c", "diag", "aperm"),
    f(v), f(holes), f(m), f(cube), f(line), f(none)
  ))
})

test_that("shapes and names can be changed", {
  agree(samples, `dim<-`(m, c(2, 6)), `dim<-`(t(m), NULL), `dim<-`(v, 3), `names<-`(v, NULL), `names<-`(int, 1:2),
        `colnames<-`(holes, 3:1), unname(m), aperm(cube, c(2, 3, 1)), aperm(m, c("column", "row")), aperm(m, c(1, 1)),
        drop(cube[, 1, , drop = FALSE]), rep(v, 2), rep(int, each = 2, length.out = 5), diag(v[1], 2),
        diag(int[1]), apply(m, 1, sum))
})

test_that("joining agrees", {
  agree(samples, c(v, int, 1), c(a = int, b = v), c(lgl, z), c(m, NULL), expressions = calls(
    c("cbind", "rbind"), f(v, int), f(m, m), f(1, m), f(holes, m), f(m, v), f(x = lgl, 1:2), f(m, t(m)), f(m, NULL),
    f(none, none), f(holes, none), f(v * 2, 1:3), f(holes, holes)
  ))
})

test_that("a large array shows only its corner", {
  expect_output(show(gpuArray(samples$v)), "gpuArray of size 4, double.*7.25")
  expect_output(print(gpuRunif(c(1e6, 3)) * 0), "1000000 x 3.*first elements")
})
