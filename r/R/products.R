# Matrix products, of dense and sparse operands.

as_matrix_of <- function(x, extents) reshaped(x, extents, layout_with(extents))

# A vector is a row or a column, whichever fits.
multiply <- function(name, x, y) {
  a <- gpuArray(x)
  b <- gpuArray(y)
  if (length(dim(a)) != 2) {
    a <- as_matrix_of(a, if (length(dim(b)) != 2 || size(a) == nrow(b)) c(1, size(a)) else c(size(a), 1))
  }
  if (length(dim(b)) != 2) b <- as_matrix_of(b, if (size(b) == ncol(a)) c(size(b), 1) else c(1, size(b)))
  if (ncol(a) != nrow(b)) {
    fail("shape", name, ": non-conformable arguments: the factors are ", describe(a), " and ", describe(b),
         ". Transpose one?")
  }
  labels <- c(margin_names(a, 1), margin_names(b, 2))
  new_matrix(core("product", a, b), floating_type(a@type, b@type), c(nrow(a), ncol(b)), labels,
             x = if (is_sparse(a) && is_sparse(b)) blank_sparse else blank_array)
}

# One entry of the dimnames, as a list.
margin_names <- function(x, axis) if (is.null(dimnames(x))) list(NULL) else dimnames(x)[axis]

transposed_if_matrix <- function(x) if (length(dim(x)) == 2) t(gpuArray(x)) else x

cross_product <- function(x, y = NULL, ...) {
  multiply("crossprod", transposed_if_matrix(x), if (is.null(y)) x else y)
}

transposed_cross_product <- function(x, y = NULL, ...) {
  if (is.null(y)) y <- x
  if (length(dim(x)) != 2 && length(dim(y)) != 2) x <- as_matrix_of(gpuArray(x), c(length(x), 1))
  if (length(dim(y)) != 2 && ncol(x) == 1) y <- as_matrix_of(gpuArray(y), c(length(y), 1))
  multiply("tcrossprod", x, transposed_if_matrix(y))
}

# Sets a method for when either of two arguments is ours.
set_mixed_methods <- function(generic, method, arguments = NULL) {
  for (signature in list(c("gpuObject", "gpuObject"), c("gpuObject", "ANY"), c("ANY", "gpuObject"))) {
    setMethod(generic, setNames(signature, arguments), method, where = topenv())
  }
}

setGeneric("crossprod")
setGeneric("tcrossprod")
set_mixed_methods("%*%", function(x, y) multiply("%*%", x, y))
set_mixed_methods("crossprod", cross_product)
set_mixed_methods("tcrossprod", transposed_cross_product)

setGeneric("outer")
set_mixed_methods("outer", function(X, Y, FUN = "*", ...) {
  x <- dense(X)
  y <- dense(Y)
  grid <- c(size(x), size(y))
  values <- match.fun(FUN)(recycled(flat(x), grid), t(as_matrix_of(recycled(y, rev(grid)), rev(grid))), ...)
  if (identical(FUN, "*")) values <- widened(values, floating_type(values@type))
  labels <- function(x) {
    if (!is.array(x)) list(names(x)) else if (is.null(dimnames(x))) vector("list", length(dim(x))) else dimnames(x)
  }
  extents <- c(x@extents, y@extents)
  reshaped(dense(values), extents, layout_with(extents, c(labels(x), labels(y))))
})
