# c, cbind and rbind.

# Arrays in their common type, joined along their first dimension or their last.
joined <- function(arrays, extents, layout, along_first = FALSE) {
  type <- common_type(vapply(arrays, type_of, ""))
  data <- do.call(core, c(list("join", flag(along_first)), unname(lapply(arrays, widened, type))))
  new_array(data, type, extents, layout, max(vapply(arrays, bound_of, 0)))
}

c.gpuArray <- function(..., recursive = FALSE, use.names = TRUE) {
  arrays <- lapply(list(...), dense)
  has_names <- !is.null(names(arrays)) || !all(vapply(arrays, function(x) is.null(names(x)), NA))
  labels <- if (use.names && has_names) names(unlist(lapply(arrays, outline)))
  named(joined(lapply(arrays, flat), sum(vapply(arrays, size, 0)), list()), labels)
}

cbind.gpuArray <- function(..., deparse.level = 1) bind("cbind", list(...), substitute(list(...)), deparse.level)
rbind.gpuArray <- function(..., deparse.level = 1) bind("rbind", list(...), substitute(list(...)), deparse.level)

# The name that each argument would give its column or row, if it is a vector.
argument_labels <- function(expressions, deparse.level) {
  expressions <- as.list(expressions)[-1]
  labels <- if (is.null(names(expressions))) character(length(expressions)) else names(expressions)
  derived <- !nzchar(labels) & (deparse.level == 2 | deparse.level == 1 & vapply(expressions, is.name, NA))
  replace(labels, derived, vapply(expressions[derived], deparse1, ""))
}

bind <- function(name, values, expressions, deparse.level) {
  along <- if (name == "rbind") 1 else 2
  across <- 3 - along
  arrays <- lapply(unname(values), dense)
  is_matrix <- vapply(arrays, is.matrix, NA)
  spans <- vapply(arrays, function(x) if (is.matrix(x)) x@extents[across] else size(x), 0)
  span <- if (any(is_matrix)) unique(spans[is_matrix]) else max(spans)
  if (length(span) > 1) {
    fail("shape", name, ": the number of ", c("rows", "columns")[across], " of matrices must match, but they have ",
         toString(span))
  }
  if (any(!is_matrix & spans > 0 & span > 0 & span %% spans != 0)) {
    warn(name, ": number of ", c("rows", "columns")[across], " of result is not a multiple of vector length")
  }

  labels <- argument_labels(expressions, deparse.level)
  blocks <- Map(function(x, label) if (is.matrix(x)) x else as_block(x, label, span, along), arrays, labels)
  kept <- is_matrix | spans > 0 | span == 0
  extents <- replace(c(span, span), along, sum(vapply(blocks[kept], function(x) x@extents[along], 0)))
  dimnames <- list(NULL, NULL)
  dimnames[along] <- list(joined_labels(blocks[kept], along))
  dimnames[across] <- list(first_of(lapply(c(blocks[is_matrix], blocks), function(x) dimnames(x)[[across]])))
  result <- joined(blocks[kept], extents, layout_with(extents, dimnames), along == 1)
  widened(result, common_type(vapply(arrays, type_of, "")))
}

# A vector as one row or one column of `span` elements.
as_block <- function(x, label, span, along) {
  extents <- replace(c(span, span), along, 1)
  dimnames <- list(if (nzchar(label)) label, if (size(x) == span) names(x))
  reshaped(recycled(x, span), extents, layout_with(extents, if (along == 1) dimnames else rev(dimnames)))
}

joined_labels <- function(blocks, along) {
  labels <- lapply(blocks, function(x) dimnames(x)[[along]])
  if (is.null(unlist(labels))) return(NULL)
  unlist(Map(function(own, x) if (is.null(own)) character(x@extents[along]) else own, labels, blocks))
}
