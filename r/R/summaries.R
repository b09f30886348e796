# Reductions and running totals. A result that is one number comes back as a plain number.

reduce <- function(name, x, na.rm = FALSE, dimension = NULL) core("reduce", name, x, flag(na.rm), dimension)

# A reduction that is NA, and not NaN, if the data holds an NA.
reduce_keeping_na <- function(name, x, na.rm) {
  result <- reduce(name, x, na.rm)
  if (!is.na(result) || na.rm || x@type == "complex") return(result)
  if (all(is.nan(host_values(flat(x)[is.na(x)])))) NaN else NA_real_
}

# A few plain values, of which the Summary function `name` is what it is of `x`. Base R then combines those of
# all the arguments, and supplies the warnings.
condensed <- function(x, name, na.rm) {
  if (!is_gpu(x)) return(x)
  x <- dense(x)
  if (size(x) == 0) return(vector(x@type))
  switch(name,
    any = condensed_condition("max", as_condition(x), na.rm),
    all = condensed_condition("min", as_condition(x), na.rm),
    range = c(condensed_number("min", x, na.rm), condensed_number("max", x, na.rm)),
    condensed_number(name, x, na.rm)
  )
}

condensed_condition <- function(extreme, x, na.rm) c(as.logical(reduce(extreme, x, TRUE)), if (!na.rm && anyNA(x)) NA)

condensed_number <- function(name, x, na.rm) {
  result <- reduce_keeping_na(name, x, na.rm)
  # Base R would remove a NaN that the arithmetic itself made, so it gets numbers that make another.
  if (is.na(result) && na.rm) return(switch(name, sum = c(Inf, -Inf), prod = c(Inf, 0), vector(x@type)))
  fits <- x@type %in% c("logical", "integer") && !isTRUE(abs(result) > .Machine$integer.max)
  if (fits) as.integer(result) else result
}

setMethod("Summary", "gpuArray", function(x, ..., na.rm = FALSE) {
  values <- list(x, ...)
  if (.Generic == "range" && isTRUE(values$finite)) {
    values <- c(lapply(values[names(values) != "finite"], function(part) part[is.finite(part)]), finite = TRUE)
  }
  do.call(.Generic, c(lapply(values, condensed, .Generic, flag(na.rm) == 1), na.rm = na.rm))
})

mean.gpuArray <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!identical(as.double(trim), 0)) return(mean(gpuGather(x), trim, na.rm))
  reduce_keeping_na("mean", x, na.rm)
}

accumulate <- function(name, x) {
  type <- typeof(baseenv()[[name]](specimens[[x@type]]))
  result <- named(new_array(core("accumulate", name, flat(x)), type, size(x), bound = x@bound), names(x))
  if (type != "integer" || name != "cumsum") return(result)
  # Every total from the first overflow on is NA.
  totals <- as_integers(result, x@bound * size(x))
  if (totals@bound < .Machine$integer.max) return(totals)
  like(totals, core("where", cumsum(is.na(totals) + 0), NA_real_, totals), bound = totals@bound)
}

# Sums or means over the first `dims` dimensions, for `dimension` 1, or over the others, for 2.
reduce_margin <- function(name, x, na.rm, dims, dimension) {
  if (length(dim(x)) < 2 || !isTRUE(dims %in% seq_len(length(dim(x)) - 1))) {
    fail("shape", "row and column ", name, "s need an array with more than 'dims' dimensions, and at least two, ",
         "but got ", describe(x), " and dims = ", describe(dims))
  }
  first <- seq_len(dims)
  kept <- if (dimension == 1) -first else first
  table <- reshaped(x, c(prod(x@extents[first]), prod(x@extents[-first])))
  extents <- x@extents[kept]
  result <- new_matrix(reduce(name, table, na.rm, dimension), floating_type(x@type), extents, dimnames(x)[kept])
  if (length(extents) > 1) result else named(result, names(result))
}

# For each of the four functions, its reduction and the dimension that it removes.
margins <- list(colSums = list("sum", 1), colMeans = list("mean", 1), rowSums = list("sum", 2),
                rowMeans = list("mean", 2))

for (generic in names(margins)) {
  setGeneric(generic)
  setMethod(generic, "gpuObject", function(x, na.rm = FALSE, dims = 1, ...) {
    margin <- margins[[.Generic]]
    if (is_sparse(x) && !flag(na.rm)) return(sparse_margin(margin[[1]], x, margin[[2]]))
    reduce_margin(margin[[1]], dense(x), na.rm, dims, margin[[2]])
  })
}

diff.gpuArray <- function(x, lag = 1, differences = 1, ...) {
  if (!isTRUE(lag >= 1 && differences >= 1)) {
    fail("value", "diff: 'lag' and 'differences' must be at least 1, not ", describe(c(lag, differences)))
  }
  if (lag * differences >= if (is.matrix(x)) nrow(x) else length(x)) return(x[0])
  rows <- function(x, at) if (is.matrix(x)) x[at, , drop = FALSE] else x[at]
  for (turn in seq_len(differences)) {
    count <- if (is.matrix(x)) nrow(x) else length(x)
    x <- rows(x, (lag + 1):count) - rows(x, seq_len(count - lag))
  }
  x
}
