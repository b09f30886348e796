# `[` and `[<-`. A subscript becomes positions: NULL for all, doubles on the host, or a gpuArray. Base R works
# out those on the host, by indexing an outline, so that its rules and its errors hold.

# The subscripts of a call, with NULL for an empty one. Dots cannot be put in a list while one is empty.
subscripts_in <- function(frame, count) {
  symbols <- lapply(c("i", "j", sprintf("..%d", seq_len(max(count - 2, 0))))[seq_len(count)], as.name)
  lapply(symbols, function(symbol) {
    if (eval(call("missing", symbol), frame)) return(NULL)
    subscript <- eval(symbol, frame)
    if (is.null(subscript)) integer() else subscript
  })
}

positions_of <- function(mask) {
  found <- core("which", mask)
  new_array(found[[1]], index_type(size(mask)), found[[2]], bound = size(mask))
}

index_type <- function(extent) if (extent > .Machine$integer.max) "double" else "integer"

# The positions for a subscript that can stay in the library: a whole mask, or positions within the extent.
# NULL for any other.
positions_in_place <- function(subscript, extent) {
  if (!is_gpu(subscript) || size(subscript) == 0) return(NULL)
  if (subscript@type == "logical") return(if (size(subscript) == extent && !anyNA(subscript)) positions_of(subscript))
  if (isTRUE(reduce("min", subscript) >= 1 && reduce("max", subscript) <= extent)) flat(subscript)
}

# What a subscript selects from dimension `axis`, and the names of that.
select_along <- function(x, axis, subscript) {
  extent <- x@extents[axis]
  labels <- dimnames(x)[[axis]]
  if (is.null(subscript)) return(list(at = NULL, count = extent, labels = labels))
  at <- positions_in_place(subscript, extent)
  if (is.null(at)) {
    column <- `attributes<-`(seq_len(extent), layout_with(c(extent, 1), list(labels, NULL)))
    at <- as.double(column[gpuGather(subscript), 1])
  }
  list(at = at, count = length(at), labels = if (!is.null(labels) && length(at) > 0) labels[gpuGather(at)])
}

select_block <- function(x, subscripts) {
  if (length(subscripts) != length(dim(x))) {
    fail("index", "incorrect number of dimensions: ", length(subscripts), " subscripts for ", describe(x))
  }
  parts <- lapply(seq_along(subscripts), function(axis) select_along(x, axis, subscripts[[axis]]))
  list(at = lapply(parts, `[[`, "at"), extents = vapply(parts, function(part) as.double(part$count), 0),
       labels = if (!is.null(dimnames(x))) setNames(lapply(parts, `[[`, "labels"), names(dimnames(x))))
}

# What a single subscript selects from all the elements, and the layout of that.
select_elements <- function(x, subscript, drop = TRUE) {
  is_plain <- is.null(names(x)) && length(dim(x)) != 1
  is_coordinates <- is.array(x) && is.matrix(subscript) && is.numeric(subscript)
  at <- if (is_plain && !is_coordinates) positions_in_place(subscript, size(x))
  if (!is.null(at)) return(list(at = at, layout = list()))
  at <- outline(x)[gpuGather(subscript), drop = drop]
  list(at = as.double(at), layout = if (is.null(attributes(at))) list() else attributes(at))
}

has_gap <- function(at) !isS4(at) && anyNA(at)

# The elements at every combination of the positions `at`. A position that is NA gives NA.
extract <- function(x, at, extents, layout) {
  missing_value <- if (x@type == "complex") NA_complex_ else NA_real_
  if (size(x) == 0) return(widened(reshaped(filled(NA_real_, extents, "logical"), extents, layout), x@type))
  gaps <- which(vapply(at, has_gap, NA))
  known <- at
  for (axis in gaps) known[[axis]][is.na(at[[axis]])] <- 1
  result <- new_array(do.call(core, c("extract", x, known)), x@type, extents, layout, x@bound)
  for (axis in gaps) {
    unknown <- replace(vector("list", length(at)), axis, list(as.double(which(is.na(at[[axis]])))))
    result <- like(result, do.call(core, c(list("replace", result, missing_value), unknown)), bound = x@bound)
  }
  result
}

setMethod("[", "gpuArray", function(x, i, j, ..., drop = TRUE) {
  subscripts <- subscripts_in(environment(), nargs() - 1 - !missing(drop))
  if (length(subscripts) > 1) {
    block <- select_block(x, subscripts)
    result <- extract(x, block$at, block$extents, layout_with(block$extents, block$labels))
    return(if (drop) drop(result) else result)
  }
  if (missing(i)) return(x)
  chosen <- select_elements(x, subscripts[[1]], drop)
  extract(flat(x), list(chosen$at), length(chosen$at), chosen$layout)
})

setMethod("[[", "gpuArray", function(x, i, j, ...) {
  subscripts <- subscripts_in(environment(), nargs() - 1)
  host_values(flat(x)[do.call(`[[`, c(list(outline(x)), gpuGather(subscripts)))])
})

setMethod("[[<-", "gpuArray", function(x, i, j, ..., value) {
  subscripts <- subscripts_in(environment(), nargs() - 2)
  if (length(value) != 1) fail("shape", "[[<-: expected one value, but got ", describe(value))
  x[do.call(`[[`, c(list(outline(x)), gpuGather(subscripts)))] <- value
  x
})

setMethod("[<-", "gpuArray", function(x, i, j, ..., value) {
  subscripts <- subscripts_in(environment(), nargs() - 2)
  value <- as_operand(value)
  x <- widened(x, common_type(x@type, type_of(value)))
  bound <- max(x@bound, bound_of(value))
  if (length(subscripts) > 1) {
    block <- select_block(x, subscripts)
    return(like(x, replaced(x, block$at, block$extents, value), bound = bound))
  }
  if (missing(i)) return(like(x, replaced(flat(x), list(NULL), size(x), value), bound = bound))
  if (is_whole_mask(i, x) && !isS4(value)) return(like(x, core("where", recycled(i, x@extents), spread(value), x),
                                                      bound = bound))
  at <- select_elements(x, subscripts[[1]])$at
  # Positions beyond the end, and new names, make the vector grow. Base R copies it for that too.
  if (has_gap(at)) return(on_host(`[<-`, x, subscripts[[1]], value = value))
  like(x, replaced(flat(x), list(at), length(at), value), bound = bound)
})

is_whole_mask <- function(subscript, x) {
  is_gpu(subscript) && subscript@type == "logical" && size(subscript) == size(x)
}

# The handle of `x` with `value`, recycled, at every combination of the positions `at`.
replaced <- function(x, at, extents, value) {
  count <- prod(extents)
  if (count == 0) return(handle(x))
  if (length(value) == 0 || count %% length(value) != 0) {
    complaint <- sprintf("number of items to replace (%.0f) is not a multiple of replacement length (%.0f)",
                         count, as.double(length(value)))
    if (length(value) == 0 || length(at) > 1) fail("shape", "[<-: ", complaint)
    warn(complaint)
  }
  if (any(vapply(at, has_gap, NA))) {
    if (length(value) > 1) fail("index", "[<-: NAs are not allowed in subscripts when there are several values")
    at <- lapply(at, function(positions) if (has_gap(positions)) positions[!is.na(positions)] else positions)
    extents <- rep(1, length(at))
  }
  do.call(core, c(list("replace", x, spread(value, as.double(extents))), at))
}
