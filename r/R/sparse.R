# Sparse matrices. The compressed columns of a dgCMatrix are the compressed rows of its transpose, which is
# what the library stores for any matrix.

new_sparse <- function(data, extents, dimnames) new_matrix(data, "double", extents, dimnames, x = blank_sparse)

sparse_from_matrix <- function(x) {
  x <- as(as(as(x, "dMatrix"), "generalMatrix"), "CsparseMatrix")
  copied_in(new_sparse(c(x@p, x@i, x@x), x@Dim, x@Dimnames))
}

sparse_to_matrix <- function(x) {
  parts <- core("gather", x)
  starts <- ncol(x) + 1
  entries <- seq_len((length(parts) - starts) / 2)
  Matrix::sparseMatrix(p = parts[seq_len(starts)], i = parts[starts + entries], index1 = FALSE,
                       x = parts[starts + length(entries) + entries], dims = dim(x), dimnames = dimnames(x))
}

# The Matrix package's own `f` of the gathered arguments.
by_matrix_package <- function(f, ...) {
  result <- do.call(f, lapply(list(...), gpuGather))
  gpuArray(if (inherits(result, "denseMatrix")) as.matrix(result) else result)
}

t.gpuSparse <- function(x) new_sparse(core("transpose_sparse", x), rev(dim(x)), rev(dimnames(x)))

# Whether the result has entries only where an operand has them.
keeps_zeros <- function(operator, a, b) {
  if (is_sparse(b)) return(operator %in% c("+", "-") && identical(dim(a), dim(b)))
  is_number(b) && !is.complex(b) && is.finite(b) && (operator == "*" || operator == "/" && b != 0)
}

operate_sparse <- function(operator, a, b) {
  if (operator == "*" && is_number(a)) return(operate_sparse(operator, b, a))
  if (!is_sparse(a) || !keeps_zeros(operator, a, b)) return(by_matrix_package(operator, a, b))
  data <- core("combine_sparse", operator, a, if (is_sparse(b)) b else as.double(b))
  new_sparse(data, dim(a), first_of(list(dimnames(a), dimnames(b))))
}

for (signature in list(c("gpuSparse", "ANY"), c("ANY", "gpuSparse"), c("gpuSparse", "gpuSparse"),
                       c("gpuSparse", "gpuArray"), c("gpuArray", "gpuSparse"))) {
  setMethod("Ops", signature, function(e1, e2) operate_sparse(.Generic, e1, e2))
}
setMethod("-", c("gpuSparse", "missing"), function(e1, e2) e1 * -1)
setMethod("Math", "gpuSparse", function(x) by_matrix_package(.Generic, x))
setMethod("Summary", "gpuSparse", function(x, ..., na.rm = FALSE) {
  do.call(.Generic, c(gpuGather(list(x, ...)), na.rm = na.rm))
})

setMethod("[", "gpuSparse", function(x, i, j, ..., drop = TRUE) {
  subscripts <- subscripts_in(environment(), nargs() - 1 - !missing(drop))
  if (length(subscripts) < 2) return(if (missing(i)) x else by_matrix_package(`[`, x, i))
  subscripts[vapply(subscripts, is.null, NA)] <- list(TRUE)
  do.call(by_matrix_package, c(list(`[`, x), subscripts, drop = drop))
})

# Sums or means along `dimension`, as a product with ones.
sparse_margin <- function(name, x, dimension) {
  ones <- filled(1, x@extents[dimension])
  totals <- named(flat(if (dimension == 1) ones %*% x else x %*% ones), dimnames(x)[[3 - dimension]])
  if (name == "mean") totals / length(ones) else totals
}

solve.gpuSparse <- function(a, b, ...) {
  if (missing(b)) b <- identity_matrix(dim(a))
  sides <- require_rows("solve", as_columns(dense(b)), nrow(a))
  labels <- list(colnames(a), colnames(sides))
  shaped_as(new_matrix(core("solve_sparse", a, sides), floating_type(sides@type), dim(sides), labels), b)
}
