# Solutions, determinants and decompositions of dense matrices.

square_matrix <- function(name, x) {
  x <- as_columns(dense(x))
  if (nrow(x) != ncol(x)) fail("shape", name, ": expected a square matrix, but got ", describe(x))
  x
}

require_rows <- function(name, b, count) {
  if (nrow(b) != count) fail("shape", name, ": the right-hand side needs ", count, " rows, but it is ", describe(b))
  b
}

# A result with a column for each of those of `b`, as a vector if `b` is one.
shaped_as <- function(result, b) if (length(dim(b)) == 2) result else named(flat(result), rownames(result))

solve.gpuArray <- function(a, b, tol = .Machine$double.eps, ...) {
  a <- square_matrix("solve", a)
  sides <- if (!missing(b)) require_rows("solve", as_columns(dense(b)), nrow(a))
  outcome <- setNames(core("solve", a, sides), c("value", "rcond", "is_unstable"))
  if (isTRUE(outcome$rcond < tol || outcome$rcond == 0)) {
    fail("numerical", "solve: system is computationally singular: reciprocal condition number = ",
         format(outcome$rcond), ". Use qr.coef() for a least-squares solution")
  }
  if (outcome$is_unstable == 1) warn("solve: elimination was unstable, so the result may be wrong. Use qr.coef()")
  if (missing(b)) return(new_matrix(outcome$value, floating_type(a@type), dim(a), unname(rev(dimnames(a)))))
  labels <- list(colnames(a), colnames(sides))
  shaped_as(new_matrix(outcome$value, floating_type(a@type, sides@type), dim(sides), labels), b)
}

# Base R's solve() dispatches on its first argument alone.
setGeneric("solve")
setMethod("solve", c("matrix", "gpuArray"), function(a, b, ...) solve.gpuArray(gpuArray(a), b, ...))

refuse_complex <- function(name, x) {
  if (x@type == "complex") fail("type", name, ": complex matrices are not supported")
  x
}

chol.gpuArray <- function(x, pivot = FALSE, ...) {
  if (flag(pivot)) return(chol(gpuGather(x), pivot = TRUE, ...))
  x <- square_matrix("chol", refuse_complex("chol", x))
  like(x, core("chol", x), "double")
}

determinant.gpuArray <- function(x, logarithm = TRUE, ...) {
  parts <- core("determinant", square_matrix("determinant", refuse_complex("determinant", x)))
  modulus <- structure(if (flag(logarithm)) parts[[1]] else exp(parts[[1]]), logarithm = logarithm)
  structure(list(modulus = modulus, sign = if (isTRUE(parts[[2]] < 0)) -1L else 1L), class = "det")
}

first_columns <- function(x, count) x[, seq_len(count), drop = FALSE]

setGeneric("svd")
setMethod("svd", "gpuArray", function(x, nu = min(dim(x)), nv = min(dim(x)), ...) {
  x <- as_columns(x)
  least <- min(dim(x))
  if (least == 0) fail("shape", "svd: a dimension is zero in ", describe(x))
  if (nu == 0 && nv == 0) return(list(d = new_array(core("singular_values", x), "double", least)))
  is_complete <- max(nu, nv) > least
  parts <- core("svd", x, flag(is_complete))
  vectors <- function(data, rows, count) {
    all <- new_matrix(data, floating_type(x@type), c(rows, if (is_complete) rows else least))
    first_columns(all, min(count, ncol(all)))
  }
  c(list(d = new_array(parts[[1]], "double", least)), if (nu > 0) list(u = vectors(parts[[2]], nrow(x), nu)),
    if (nv > 0) list(v = vectors(parts[[3]], ncol(x), nv)))
})

# The test of base R: the mean difference, relative to the mean size of the elements that differ.
isSymmetric.gpuArray <- function(object, tol = 100 * .Machine$double.eps, ...) {
  if (!is.matrix(object) || nrow(object) != ncol(object)) return(FALSE)
  if (!identical(dimnames(object), rev(dimnames(object)))) return(FALSE)
  mirror <- Conj(t(object))
  if (any(is.na(object) != is.na(mirror))) return(FALSE)
  differs <- object != mirror
  difference <- sum(abs(object - mirror) * differs, na.rm = TRUE)
  difference <= tol * sum(abs(object) * differs, na.rm = TRUE) && is.finite(difference)
}

setGeneric("eigen")
setMethod("eigen", "gpuArray", function(x, symmetric, only.values = FALSE, EISPACK = FALSE) {
  x <- square_matrix("eigen", x)
  x <- as_matrix_of(x, dim(x))
  if (size(x) == 0) fail("shape", "eigen: the matrix is 0 x 0")
  if (missing(symmetric)) symmetric <- isSymmetric(x)
  parts <- core("eigen", x, flag(symmetric), 1 - flag(only.values))
  values <- new_array(parts[[1]], if (symmetric) "double" else "complex", nrow(x))
  vectors <- if (!only.values) like(x, parts[[2]], if (symmetric) floating_type(x@type) else "complex")
  if (!symmetric && x@type != "complex" && all(abs(Im(values)) <= 10 * .Machine$double.eps * abs(Re(values)))) {
    values <- Re(values)
    if (!only.values) vectors <- Re(vectors)
  }
  descending <- if (symmetric) rev(seq_along(values)) else order(Mod(values), decreasing = TRUE)
  list(values = values[descending], vectors = if (!only.values) vectors[, descending, drop = FALSE])
})
