# Covariance, standardising and distances.

uses <- c("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete")

# `name` is "cov" or "cor".
association <- function(name, x, y, use, method = "pearson") {
  use <- match.arg(use, uses)
  tables <- lapply(if (is.null(y)) list(x) else list(x, y), function(part) as_columns(dense(part)))
  if (length(unique(vapply(tables, nrow, 0))) > 1) {
    fail("shape", name, ": incompatible dimensions: ", describe(x), " and ", describe(y), " need as many rows")
  }
  if (use %in% c("complete.obs", "na.or.complete")) tables <- complete_rows(tables)
  is_table <- length(dim(x)) == 2 || length(dim(y)) == 2
  if (!is_plain_association(tables, use, method) || !is_table && is.null(y)) {
    result <- getExportedValue("stats", name)(gpuGather(x), gpuGather(y), use, method)
    return(if (is_table) gpuArray(result) else result)
  }
  result <- pearson(name, tables[[1]], if (!is.null(y)) tables[[2]])
  if (is_table) result else result[[1]]
}

complete_rows <- function(tables) {
  is_complete <- Reduce(`+`, lapply(tables, function(table) rowSums(is.na(table)))) == 0
  lapply(tables, function(table) table[is_complete, , drop = FALSE])
}

is_plain_association <- function(tables, use, method) {
  is_usable <- function(table) table@type != "complex" && nrow(table) > 1 && ncol(table) > 0
  method == "pearson" && all(vapply(tables, is_usable, NA)) &&
    !(use %in% c("all.obs", "pairwise.complete.obs") && any(vapply(tables, anyNA, NA)))
}

pearson <- function(name, x, y) {
  other <- if (is.null(y)) x else y
  result <- new_matrix(core(name, x, y), "double", c(ncol(x), ncol(other)), list(colnames(x), colnames(other)))
  # Infinite data gives NaN. Missing data gives NA, and so does a correlation with a constant.
  undefined <- function(table) {
    is_constant <- if (name == "cor") new_array(reduce("var", table, FALSE, 1), "double", ncol(table)) == 0
    if (isTRUE(any(is_constant))) warn("the standard deviation is zero")
    flat(colSums(is.na(table)) > 0 | if (name == "cor") is_constant & !is.na(is_constant) else FALSE)
  }
  if (anyNA(result)) {
    rows <- undefined(x)
    result[outer(rows, if (is.null(y)) rows else undefined(y), `|`)] <- NA
  }
  if (name == "cor" && is.null(y)) result[identity_matrix(dim(result)) == 1] <- 1
  result
}

setGeneric("cov")
setGeneric("cor")
for (generic in c("cov", "cor")) {
  set_mixed_methods(generic, function(x, y = NULL, use = "everything", method = c("pearson", "kendall", "spearman")) {
    association(.Generic, x, y, use, match.arg(method))
  })
}

setGeneric("var")
set_mixed_methods("var", function(x, y = NULL, na.rm = FALSE, use) {
  if (is.null(y) && length(dim(x)) != 2) {
    return(if (missing(use)) variance(x, na.rm) else var(as_columns(x), use = use)[[1]])
  }
  if (missing(use)) use <- if (flag(na.rm)) "na.or.complete" else "everything"
  association("cov", x, y, use)
})

variance <- function(x, na.rm) {
  result <- reduce("var", refuse_complex("var", dense(x)), na.rm)
  if (!is.na(result)) return(result)
  absent <- sum(is.na(x))
  if (length(x) - absent < 2 || absent > 0 && !na.rm) NA_real_ else NaN
}

setGeneric("sd")
setMethod("sd", "gpuArray", function(x, na.rm = FALSE) sqrt(variance(x, na.rm)))

setGeneric("sweep")
set_mixed_methods("sweep", function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  # Base R checks the arguments, and a function that ignores its own spares it the work.
  base::sweep(x, MARGIN, STATS, function(...) NULL, check.margin)
  if (is.character(MARGIN)) MARGIN <- match(MARGIN, names(dimnames(x)))
  axes <- c(MARGIN, seq_along(dim(x))[-MARGIN])
  extents <- as.double(dim(x)[axes])
  match.fun(FUN)(dense(x), aperm(as_matrix_of(recycled(dense(STATS), extents), extents), order(axes)), ...)
}, c("x", "STATS"))

scale.gpuArray <- function(x, center = TRUE, scale = TRUE) {
  x <- as_columns(x)
  for_columns <- function(values, name) {
    if (length(values) != ncol(x)) {
      fail("shape", "scale: '", name, "' must be TRUE, FALSE or ", ncol(x), " numbers, not ", describe(values))
    }
    gpuGather(values)
  }
  used <- list()
  if (!isFALSE(center)) {
    used$`scaled:center` <- for_columns(if (isTRUE(center)) colMeans(x, na.rm = TRUE) else center, "center")
    x <- sweep(x, 2, used$`scaled:center`, check.margin = FALSE)
  }
  if (isTRUE(scale)) scale <- sqrt(colSums(x^2, na.rm = TRUE) / pmax(1, colSums(!is.na(x)) - 1))
  if (!isFALSE(scale)) {
    used$`scaled:scale` <- for_columns(scale, "scale")
    x <- sweep(x, 2, used$`scaled:scale`, "/", check.margin = FALSE)
  }
  attr(x, "layout") <- c(x@layout[intersect(c("dim", "dimnames"), names(x@layout))], used)
  for (name in names(used)) attr(x, name) <- used[[name]]
  x
}

setGeneric("dist")
setMethod("dist", "gpuArray", function(x, method = "euclidean", diag = FALSE, upper = FALSE, p = 2) {
  x <- as_columns(x)
  # Base R checks the arguments, and names the method in full.
  model <- stats::dist(matrix(0), method, diag, upper, p)
  power <- c(euclidean = 2, manhattan = 1, maximum = Inf, minkowski = as.double(p))[attr(model, "method")]
  result <- if (is.na(power) || size(x) == 0 || x@type == "complex") {
    as.vector(stats::dist(gpuGather(x), method, p = p))
  } else {
    distances(x, power)
  }
  settings <- list(Size = nrow(x), Labels = rownames(x), call = match.call())
  attributes(result) <- utils::modifyList(attributes(model), settings)
  result
})

distances <- function(x, power) {
  has_gaps <- !all(is.finite(x))
  result <- new_array(core("dist", x, power, flag(has_gaps)), "double", choose(nrow(x), 2))
  if (has_gaps) result[is.na(result)] <- NA
  host_values(result)
}
