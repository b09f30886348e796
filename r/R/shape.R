# Dimensions and names, and functions that only rearrange.

# The positions 1, 2, ... with the attributes of `x`. R stores no elements for such a sequence, so base R can
# apply its own rules for names and subscripts to it at no cost.
outline <- function(x) `attributes<-`(seq_len(size(x)), x@layout)

with_layout_of <- function(x, model) {
  layout <- as.list(attributes(model))
  if (is_sparse(x)) return(new_array(handle(x), x@type, x@extents, layout, x = blank_sparse))
  reshaped(x, if (is.array(model)) dim(model) else length(model), if (length(layout)) layout else list())
}

setMethod("length", "gpuObject", function(x) size(x))
setMethod("dim", "gpuObject", function(x) x@layout[["dim"]])
setMethod("dimnames", "gpuObject", function(x) x@layout[["dimnames"]])
setMethod("names", "gpuArray", function(x) if (length(dim(x)) == 1) dimnames(x)[[1]] else x@layout[["names"]])
setMethod("is.matrix", "gpuArray", function(x) length(dim(x)) == 2)
setMethod("is.array", "gpuArray", function(x) !is.null(dim(x)))
setMethod("is.numeric", "gpuArray", function(x) x@type %in% c("integer", "double"))

setMethod("dim<-", "gpuArray", function(x, value) with_layout_of(x, `dim<-`(outline(x), value)))
setMethod("names<-", "gpuArray", function(x, value) with_layout_of(x, `names<-`(outline(x), value)))
setMethod("dimnames<-", "gpuObject", function(x, value) with_layout_of(x, `dimnames<-`(outline(x), value)))

setGeneric("drop")
setMethod("drop", "gpuArray", function(x) {
  kept <- x@extents != 1
  if (!is.array(x) || all(kept)) return(x)
  labels <- dimnames(x)
  if (sum(kept) > 1) {
    labels <- if (!all(vapply(labels[kept], is.null, NA))) labels[kept]
    return(reshaped(x, x@extents[kept], layout_with(x@extents[kept], labels)))
  }
  # A single element keeps a name only if there is no choice of names.
  labels <- if (any(kept)) labels[kept] else Filter(Negate(is.null), labels)
  named(flat(x), if (length(labels) == 1) labels[[1]])
})

named <- function(x, labels) {
  attr(x, "layout") <- if (is.null(labels)) list() else list(names = labels)
  x
}

# A vector as a matrix of one column.
as_columns <- function(x) {
  if (length(dim(x)) == 2) return(x)
  reshaped(x, c(size(x), 1), layout_with(c(size(x), 1), if (!is.null(names(x))) list(names(x), NULL)))
}

t.gpuArray <- function(x) {
  if (length(dim(x)) > 2) fail("shape", "t: expected a vector or a matrix, but got ", describe(x), ". Use aperm()")
  aperm(as_columns(x))
}

aperm.gpuArray <- function(a, perm = NULL, resize = TRUE, ...) {
  if (!is.array(a) || !resize) return(on_host(aperm, a, perm, resize))
  if (length(perm) == 0) perm <- rev(seq_along(dim(a)))
  axes <- if (is.character(perm)) match(perm, names(dimnames(a))) else as.integer(perm)
  if (length(axes) != length(dim(a)) || !setequal(axes, seq_along(dim(a)))) {
    fail("value", "aperm: 'perm' must name each dimension of ", describe(a), " once, but it is ", describe(perm))
  }
  new_matrix(core("permute", a, as.double(axes)), a@type, dim(a)[axes], dimnames(a)[axes], a@bound)
}

rev.gpuArray <- function(x) {
  if (length(dim(x)) == 1) return(x[rev(seq_along(x))])
  named(new_array(core("reverse", x), x@type, size(x), bound = x@bound), rev(names(x)))
}

# The elements of `x`, repeated until they fill `extents`.
recycled <- function(x, extents) {
  count <- prod(extents)
  if (size(x) == count) return(if (identical(x@extents, extents)) x else reshaped(x, extents))
  data <- if (size(x) == 0) core("fill", NA_real_, count) else core("recycle", x, count)
  new_array(data, x@type, extents, bound = x@bound)
}

setMethod("rep", "gpuArray", function(x, ...) {
  positions <- do.call(rep, c(list(seq_along(x)), gpuGather(list(...))))
  named(flat(x), names(x))[positions]
})

setGeneric("diag")
setMethod("diag", "gpuArray", function(x, nrow, ncol, names = TRUE) {
  sizes <- c(if (!missing(nrow)) list(nrow = nrow), if (!missing(ncol)) list(ncol = ncol))
  if (is.matrix(x) && is.null(sizes)) return(diagonal_of(x, names))
  if (!is.null(sizes) || length(x) == 1 || is.array(x)) return(do.call(on_host, c(list(base::diag, x), sizes)))
  extents <- rep(size(x), 2)
  new_matrix(core("where", identity_matrix(extents), flat(x), 0), x@type, extents, NULL, x@bound)
})

identity_matrix <- function(extents) new_matrix(core("identity", as.double(extents)), "double", extents)

diagonal_of <- function(x, names) {
  first <- seq_len(min(dim(x)))
  labels <- rownames(x)[first]
  result <- new_array(core("diagonal", x), x@type, length(first), bound = x@bound)
  named(result, if (names && length(first) > 0 && identical(labels, colnames(x)[first])) labels)
}
