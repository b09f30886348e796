# QR, and least-squares fits by it.

setOldClass("gpuQR")

householder <- function(x, complete = FALSE) {
  parts <- core("qr", x, flag(complete))
  inner <- if (complete) nrow(x) else min(dim(x))
  list(q = new_matrix(parts[[1]], floating_type(x@type), c(nrow(x), inner)),
       r = new_matrix(parts[[2]], floating_type(x@type), c(inner, ncol(x))))
}

qr.gpuArray <- function(x, tol = 1e-7, ...) {
  x <- as_columns(refuse_complex("qr", x))
  result <- c(householder(x), list(rank = min(dim(x)), pivot = seq_len(ncol(x))))
  norms <- new_array(core("column_norms", result$r), "double", ncol(x))[seq_len(result$rank)]
  if (!all(abs(diag(result$r)) > tol * norms)) {
    # Base R moves a column that depends on earlier ones to the end. R has the same dependences as x, and is
    # small, so base R's own rule is applied to it.
    pivoted <- qr(gpuGather(result$r), tol = tol)
    result <- list(q = result$q %*% qr.Q(pivoted), r = gpuArray(qr.R(pivoted)), rank = pivoted$rank,
                   pivot = pivoted$pivot)
  }
  structure(c(result, list(dimnames = dimnames(x))), class = "gpuQR")
}

setGeneric("qr.Q")
setMethod("qr.Q", "gpuQR", function(qr, complete = FALSE) {
  if (!flag(complete)) return(qr$q)
  cbind(qr$q, householder(qr$q, TRUE)$q[, seq_len(nrow(qr$q)) > ncol(qr$q), drop = FALSE])
})

setGeneric("qr.R")
setMethod("qr.R", "gpuQR", function(qr, complete = FALSE, ...) {
  below <- c(nrow(qr$q) - nrow(qr$r), ncol(qr$r))
  r <- if (flag(complete)) rbind(qr$r, as_matrix_of(filled(0, below), below)) else qr$r
  if (!is.null(qr$dimnames)) dimnames(r) <- Map(`[`, qr$dimnames, list(seq_len(nrow(r)), qr$pivot))
  r
})

# The coordinates of the columns of `y` in the first `rank` columns of Q.
effects_of <- function(name, qr, y, rank = qr$rank) {
  crossprod(first_columns(qr$q, rank), require_rows(name, as_columns(dense(y)), nrow(qr$q)))
}

setGeneric("qr.coef")
setMethod("qr.coef", "gpuQR", function(qr, y) {
  effects <- effects_of("qr.coef", qr, y)
  kept <- seq_len(qr$rank)
  solved <- like(effects, core("solve_upper", qr$r[kept, kept, drop = FALSE], effects))
  original <- match(seq_along(qr$pivot), qr$pivot[kept])
  result <- solved[original, , drop = FALSE]
  labels <- list(qr$dimnames[[2]], colnames(effects))
  shaped_as(reshaped(result, dim(result), layout_with(dim(result), labels)), y)
})

setGeneric("qr.fitted")
setMethod("qr.fitted", "gpuQR", function(qr, y, k = qr$rank) {
  fitted <- first_columns(qr$q, k) %*% effects_of("qr.fitted", qr, y, k)
  like(dense(y), handle(fitted), fitted@type)
})

setGeneric("qr.resid")
setMethod("qr.resid", "gpuQR", function(qr, y) y - qr.fitted(qr, y))

solve.gpuQR <- function(a, b, ...) {
  if (a$rank < min(dim(a$r))) {
    fail("numerical", "solve: singular matrix, of rank ", a$rank, " with ", ncol(a$r), " columns. Use qr.coef()")
  }
  if (missing(b)) b <- identity_matrix(dim(square_matrix("solve", a$q %*% a$r)))
  coefficients <- qr.coef(a, b)
  coefficients[is.na(coefficients)] <- 0
  coefficients
}

setGeneric("qr.solve")
setMethod("qr.solve", "gpuArray", function(a, b, tol = 1e-7) solve.gpuQR(qr(a, tol = tol), b))

setGeneric("lm.fit")
set_mixed_methods("lm.fit", function(x, y, offset = NULL, method = "qr", tol = 1e-7, singular.ok = TRUE, ...) {
  x <- dense(x)
  y <- dense(y)
  if (!is.matrix(x)) fail("shape", "lm.fit: 'x' must be a matrix, but it is ", describe(x))
  if (is.matrix(y) && ncol(y) == 1) y <- drop(y)
  if (is.null(colnames(x))) colnames(x) <- sprintf("x%d", seq_len(ncol(x)))
  response <- if (is.null(offset)) y else y - offset
  factors <- qr(x, tol = tol)
  if (!singular.ok && factors$rank < ncol(x)) {
    fail("numerical", "lm.fit: singular fit encountered: ", ncol(x), " columns have rank ", factors$rank)
  }
  residuals <- qr.resid(factors, response)
  list(coefficients = qr.coef(factors, response), residuals = residuals, rank = factors$rank,
       fitted.values = y - residuals, qr = factors, df.residual = nrow(x) - factors$rank)
})
