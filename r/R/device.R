# Choosing the device, and seeing what runs where.

gpuDevice <- function(device = NULL) {
  if (is.null(device)) return(core("device", NULL))
  invisible(core("device", match.arg(device, c("auto", "cpu", "gpu"))))
}

gpuInfo <- function() setNames(core("info"), c("cpu", "threads", "blas", "gpu", "no_gpu_reason"))

gpuMemory <- function() core("memory")

gpuWait <- function(...) {
  do.call(core, c("evaluate", unname(Filter(function(x) is_gpu(x) && !is_sparse(x), list(...)))))
  invisible(if (...length() > 0) ..1)
}

gpuExplain <- function(x) {
  steps <- core("explain", dense(x))
  cat(steps, "\n", sep = "")
  invisible(steps)
}

utils::globalVariables(".Generic")
