# Sorting and searching.

setGeneric("order")
setMethod("order", "ANY", function(..., na.last = TRUE, decreasing = FALSE, method = c("auto", "shell", "radix")) {
  keys <- list(...)
  is_real <- function(key) if (is_gpu(key)) key@type != "complex" else is.numeric(key) || is.logical(key)
  if (!any_gpu(keys) || !all(vapply(keys, is_real, NA))) {
    return(base::order(..., na.last = na.last, decreasing = decreasing, method = match.arg(method)))
  }
  order_by(lapply(unname(keys), function(key) flat(dense(key))), na.last, decreasing)
})

order_by <- function(keys, na.last, decreasing) {
  count <- unique(vapply(keys, size, 0))
  if (length(count) > 1) fail("shape", "order: argument lengths differ: ", toString(count))
  # The library puts NaN last, and keeps ties in their order.
  criteria <- unlist(Map(function(key, is_reversed) {
    c(if (isFALSE(na.last)) list(!is.na(key)), list(if (flag(is_reversed)) -key else key))
  }, keys, rep_len(decreasing, length(keys))))
  positions <- new_array(do.call(core, c("order", criteria)), index_type(count), count, bound = count)
  if (!is.na(na.last)) return(positions)
  positions[!Reduce(`|`, lapply(keys, is.na))[positions]]
}

sort.gpuArray <- function(x, decreasing = FALSE, na.last = NA, ...) {
  if (x@type == "complex") return(on_host(sort, x, decreasing, na.last))
  if (!is.null(names(x)) || !is.na(na.last)) return(x[order_by(list(flat(x)), na.last, decreasing)])
  ascending <- function(x) new_array(core("sort", x), x@type, size(x), bound = x@bound)
  sorted <- if (flag(decreasing)) -ascending(-x) else ascending(x)
  sorted <- like(sorted, handle(sorted), x@type, x@bound)
  absent <- sum(is.na(x))
  if (absent == 0) sorted else sorted[seq_len(size(x) - absent)]
}

median.gpuArray <- function(x, na.rm = FALSE, ...) {
  if (!flag(na.rm) && anyNA(x)) return(as.vector(NA, x@type))
  sorted <- sort(flat(x))
  middle <- (length(sorted) + 1) / 2
  median(host_values(sorted[unique(c(floor(middle), ceiling(middle)))]))
}

setGeneric("which")
setMethod("which", "gpuArray", function(x, arr.ind = FALSE, useNames = TRUE) {
  if (x@type != "logical" || arr.ind) return(on_host(base::which, x, arr.ind, useNames))
  positions <- positions_of(x)
  named(positions, if (useNames && !is.null(names(x))) names(x)[host_values(positions)])
})

first_extreme <- function(name, x) {
  if (size(x) == 0) return(integer())
  positions <- which(x == reduce(name, x, TRUE))
  if (length(positions) == 0) integer() else gpuGather(positions[1])
}

setGeneric("which.min")
setGeneric("which.max")
setMethod("which.min", "gpuArray", function(x) first_extreme("min", x))
setMethod("which.max", "gpuArray", function(x) first_extreme("max", x))
