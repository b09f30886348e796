test_that("saving keeps the values, pending or not", {
  path <- tempfile()
  for (version in 2:3) {
    saveRDS(lapply(samples, function(x) t(gpuArray(x)[seq_along(x)] * 1L)), path, version = version)
    expect_identical(gpuGather(readRDS(path)), lapply(samples, function(x) t(x[seq_along(x)] * 1L)))
  }
})

test_that("a file of version 1 stays readable, and a later version is refused", {
  saved <- readRDS(test_path("version-1.rds"))
  expect_identical(as.matrix(saved + 1L), matrix(c(2L, NA, 4:7), 2, dimnames = list(c("a", "b"), NULL)))
  later <- readRDS(test_path("version-1.rds"))
  later@version <- 2L
  expect_error(later + 1, "later release", class = "ambidex_value_error")
})

test_that("damaged objects and impossible sizes are errors", {
  x <- gpuArray(1:4)
  expect_error(as.vector(`attr<-`(x, "extents", 400)), class = "ambidex_shape_error")
  expect_error(as.vector(`attr<-`(x, "data", "text")), "damaged")
  expect_error(gpuWait(gpuRunif(c(1e7, 1e7))), class = "ambidex_memory_error")
  expect_identical(as.vector(new("gpuArray")), double())
  expect_identical(sum(x), 10L)
})

test_that("the collector runs when dead arrays pile up", {
  x <- gpuArray(double(4e6))
  before <- gpuMemory()
  most <- max(vapply(1:30, function(i) {
    gpuWait(x + i)
    gpuMemory()
  }, 0))
  expect_lt(most - before, 12 * 32e6)
  rm(x)
  gc()
  expect_lt(gpuMemory(), before - 30e6)
})

test_that("the temporaries of a long loop are not stored", {
  x <- gpuArray(double(1e6))
  gc()
  before <- gpuMemory()
  for (i in 1:100) {
    x <- x * 1 + 1
    if (gpuMemory() - before > 10 * 8e6) break
  }
  expect_identical(range(x), c(100, 100))
})

test_that("an interrupt stops long work, and the session goes on", {
  x <- gpuArray(c(1, 2))
  previous <- gpuDevice("cpu")
  on.exit(gpuDevice(previous))
  outcome <- tryCatch({
    system(sprintf("(sleep 0.3; kill -INT %d)", Sys.getpid()), wait = FALSE)
    sum(gpuRnorm(1e12))
  }, interrupt = function(condition) "interrupted")
  expect_identical(outcome, "interrupted")
  expect_identical(sum(x), 3)
})

test_that("the device can be pinned", {
  previous <- gpuDevice("cpu")
  on.exit(gpuDevice(previous))
  expect_identical(gpuDevice(), "cpu")
  if (!nzchar(gpuInfo()$gpu)) expect_error(gpuDevice("gpu"), class = "ambidex_device_error")
})
