# The classes, and making their objects.

# These slots are what saveRDS writes, so a change to them needs a new version.
setClass("gpuObject", representation(
  "VIRTUAL",
  data = "ANY", # The handle, or a plain vector until the object is first used.
  type = "character", # What typeof() says of the values on the host.
  extents = "numeric", # The dimensions, or the length of a vector, as doubles.
  layout = "list", # The attributes on the host: dim, dimnames and names.
  bound = "numeric", # No integer is larger in magnitude. It spares most checks for overflow.
  version = "integer"
), prototype(data = double(), type = "double", extents = 0, bound = Inf, version = 1L))

setClass("gpuArray", contains = "gpuObject")
setClass("gpuSparse", contains = "gpuObject")

blank_array <- new("gpuArray")
blank_sparse <- new("gpuSparse")
types <- c("logical", "integer", "double", "complex")

# new() and `@<-` check more than is needed, and would take most of the time of a small operation.
new_array <- function(data, type, extents, layout = list(), bound = Inf, x = blank_array) {
  attr(x, "data") <- data
  attr(x, "type") <- type
  attr(x, "extents") <- as.double(extents)
  attr(x, "layout") <- layout
  attr(x, "bound") <- if (type == "logical") 1 else bound
  x
}

# An array that has the dimensions `extents`, even if there is only one.
new_matrix <- function(data, type, extents, dimnames = NULL, ...) {
  new_array(data, type, extents, layout_with(extents, dimnames), ...)
}

layout_with <- function(extents, dimnames = NULL) {
  layout <- list(dim = as.integer(extents))
  if (!is.null(unlist(lapply(dimnames, utils::head, 1))) || !is.null(names(dimnames))) layout$dimnames <- dimnames
  layout
}

# Other values in the shape of `x`.
like <- function(x, data, type = x@type, bound = Inf) new_array(data, type, x@extents, x@layout, bound)

# The same values in another shape.
reshaped <- function(x, extents, layout = list()) new_array(handle(x), x@type, extents, layout, x@bound)

flat <- function(x) reshaped(x, size(x))
size <- function(x) prod(x@extents)
handle <- function(x) core("handle", x)
is_gpu <- function(x) isS4(x) && inherits(x, "gpuObject")
is_sparse <- function(x) isS4(x) && inherits(x, "gpuSparse")
common_type <- function(...) types[max(match(c(...), types))]
floating_type <- function(...) common_type("double", ...)

gpuArray <- function(x) {
  if (is_gpu(x)) return(x)
  if (isS4(x) && inherits(x, "sparseMatrix")) return(sparse_from_matrix(x))
  if (is.null(x)) x <- logical()
  if (is.object(x) || !typeof(x) %in% types) {
    fail("type", "gpuArray: expected logical, integer, double or complex values, or a sparse Matrix, but got ",
         describe(x), ". Convert it with as.matrix() or as.numeric()")
  }
  from_host(x)
}

from_host <- function(x) {
  kept <- intersect(c("dim", "dimnames", "names"), names(attributes(x)))
  layout <- if (length(kept) > 0) attributes(x)[kept] else list()
  values <- if (is.double(x) || is.complex(x)) x else as.double(x)
  bound <- if (is.integer(x)) max(-min(x, 0, na.rm = TRUE), max(x, 0, na.rm = TRUE)) else Inf
  copied_in(new_array(values, typeof(x), if (is.array(x)) dim(x) else length(x), layout, bound))
}

copied_in <- function(x) {
  attr(x, "data") <- handle(x)
  x
}

# Any operand as a dense gpuArray.
dense <- function(x) {
  if (isS4(x) && inherits(x, "gpuArray")) return(x)
  x <- gpuArray(x)
  if (is_sparse(x)) like(x, core("densify", x)) else x
}

# `x` in a type that holds all its values.
widened <- function(x, type) {
  if (x@type == type) return(x)
  like(x, if (type == "complex") core("as_complex", x) else handle(x), type, x@bound)
}

filled <- function(value, extents, type = "double") new_array(core("fill", value, as.double(extents)), type, extents)
