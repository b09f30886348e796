# Bringing values back to R's own memory, and showing them.

gpuGather <- function(x) {
  if (is_sparse(x)) return(sparse_to_matrix(x))
  if (is.list(x) && !is.object(x)) return(lapply(x, gpuGather))
  if (!is_gpu(x)) return(x)
  values <- host_values(x)
  attributes(values) <- x@layout
  values
}

# The elements, without attributes.
host_values <- function(x) {
  x <- dense(x)
  as.vector(core("gather", x), x@type)
}

# Base R's own `f` of the gathered arguments, for the forms that the library lacks.
on_host <- function(f, ...) {
  gpuArray(do.call(f, lapply(list(...), gpuGather), quote = TRUE))
}

as.matrix.gpuObject <- function(x, ...) as.matrix(gpuGather(dense(x)), ...)
as.array.gpuObject <- function(x, ...) as.array(gpuGather(dense(x)), ...)
as.list.gpuArray <- function(x, ...) as.list(gpuGather(x), ...)
as.data.frame.gpuArray <- function(x, ...) as.data.frame(gpuGather(x), ...)
format.gpuArray <- function(x, ...) format(gpuGather(x), ...)
summary.gpuArray <- function(object, ...) summary(gpuGather(object), ...)
quantile.gpuArray <- function(x, ...) quantile(gpuGather(x), ...)
unique.gpuArray <- function(x, incomparables = FALSE, ...) on_host(unique, x, incomparables, ...)
all.equal.gpuObject <- function(target, current, ...) all.equal(gpuGather(target), gpuGather(current), ...)

setMethod("as.vector", "gpuObject", function(x, mode = "any") as.vector(gpuGather(dense(x)), mode))
setMethod("as.numeric", "gpuObject", function(x, ...) as.double(host_values(x)))
setMethod("as.integer", "gpuObject", function(x, ...) as.integer(host_values(x)))
setMethod("as.logical", "gpuObject", function(x, ...) as.logical(host_values(x)))
setMethod("as.complex", "gpuObject", function(x, ...) as.complex(host_values(x)))
setMethod("as.character", "gpuObject", function(x, ...) as.character(host_values(x)))
setMethod("xtfrm", "gpuArray", function(x) xtfrm(host_values(x)))
setAs("gpuArray", "logical", function(from) as.logical(from))
setAs("gpuArray", "numeric", function(from) as.numeric(from))
setAs("gpuObject", "matrix", function(from) as.matrix(from))

setMethod("show", "gpuObject", function(object) {
  cat("<", sub("^a ", "", describe(object)), ", ", object@type, ">\n", sep = "")
  if (size(object) <= 1000) {
    print(gpuGather(object))
  } else if (!is_sparse(object)) {
    corner <- lapply(object@extents, function(extent) seq_len(min(extent, 6)))
    print(gpuGather(do.call(`[`, c(list(object), corner, drop = FALSE))))
    cat("Only the first elements are shown. gpuGather() gives them all.\n")
  }
})
