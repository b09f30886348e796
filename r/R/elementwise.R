# Operators and element-wise functions. They only record work, which runs fused when a value is needed.

arithmetic <- c(`+` = "add", `-` = "subtract", `*` = "multiply", `/` = "divide", `^` = "pow",
                `%/%` = "floor_divide")
comparisons <- c(`==` = "equal", `!=` = "not_equal", `<` = "less", `<=` = "less_equal", `>` = "greater",
                 `>=` = "greater_equal")
exact_functions <- c(abs = "abs", sqrt = "sqrt", floor = "floor", ceiling = "ceil", trunc = "trunc",
                     round = "round", sign = "sign", Re = "real", Im = "imag", Mod = "abs", Conj = "conj")
special_functions <- c("exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos", "atan",
                       "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "lgamma", "gamma")
# Base R takes other sides of the branch cuts of these.
inverse_functions <- c("asin", "acos", "atan", "asinh", "acosh", "atanh")

# One number of each type. Base R's function of it gives the type of our result, or base R's own error.
specimens <- list(logical = TRUE, integer = 1L, double = 1, complex = 1 + 0i)

is_number <- function(x) !isS4(x) && length(x) == 1 && is.null(attributes(x)) && !is.null(specimens[[typeof(x)]])

# An operand is a dense gpuArray, or a plain number, which needs no array.
as_operand <- function(x) if (is_number(x)) x else dense(x)
type_of <- function(x) if (isS4(x)) x@type else typeof(x)
bound_of <- function(x) if (isS4(x)) x@bound else if (is.na(x)) 0 else as.double(abs(x))

# An operand as `core` takes it, for a result with these extents.
spread <- function(x, extents) {
  if (!isS4(x)) return(if (is.complex(x)) x else as.double(x))
  if (identical(x@extents, extents)) x else recycled(x, extents)
}

# The extents and the layout of the result of an operator.
conform <- function(operator, a, b) {
  if (!isS4(a) || !isS4(b)) {
    x <- if (isS4(a)) a else b
    return(list(extents = x@extents, layout = x@layout))
  }
  if (identical(a@extents, b@extents) && identical(a@layout, b@layout)) {
    return(list(extents = a@extents, layout = a@layout))
  }
  conform_by_recycling(operator, a, b)
}

conform_by_recycling <- function(operator, a, b) {
  count <- recycled_length(size(a), size(b))
  arrays <- Filter(is.array, list(a, b))
  if (length(arrays) == 2 && !identical(dim(a), dim(b))) refuse_operands(operator, a, b)
  whole <- function(x) size(x) == count
  if (any(vapply(arrays, whole, NA))) {
    labels <- first_of(lapply(arrays, dimnames))
    return(list(extents = arrays[[1]]@extents, layout = layout_with(dim(arrays[[1]]), labels)))
  }
  if (count > 0 && any(vapply(arrays, size, 0) > 1)) refuse_operands(operator, a, b)
  labels <- first_of(lapply(Filter(whole, list(a, b)), names))
  list(extents = count, layout = if (is.null(labels)) list() else list(names = labels))
}

first_of <- function(candidates) Find(Negate(is.null), candidates)

recycled_length <- function(...) {
  if (min(...) == 0) return(0)
  if (any(max(...) %% c(...) != 0)) warn("longer object length is not a multiple of shorter object length")
  max(...)
}

refuse_operands <- function(operator, a, b) {
  fail("shape", operator, ": non-conformable arrays: ", describe(a), " and ", describe(b),
       ". Use t() or sweep() to line them up")
}

operate <- function(operator, e1, e2) {
  a <- as_operand(e1)
  b <- as_operand(e2)
  type <- typeof(baseenv()[[operator]](specimens[[type_of(a)]], specimens[[type_of(b)]]))
  form <- conform(operator, a, b)
  x <- spread(a, form$extents)
  y <- spread(b, form$extents)
  data <- switch(operator,
    `&` = , `|` = core(operator, x, y),
    `%%` = core("modulo", x, y),
    `^` = if (type == "double") core("real_power", x, y) else core("map", "pow", x, y),
    if (type == "logical") core("compare", comparisons[[operator]], x, y) else core("map", arithmetic[[operator]], x, y)
  )
  result <- new_array(data, type, form$extents, form$layout)
  if (type != "integer") return(result)
  as_integers(result, switch(operator, `*` = bound_of(a) * bound_of(b), `%%` = bound_of(b), `%/%` = bound_of(a),
                             bound_of(a) + bound_of(b)))
}

# Whole numbers as R's integers: NA beyond their range. Only if `bound` allows that does it take a pass to see.
as_integers <- function(x, bound) {
  if (!isTRUE(bound <= .Machine$integer.max)) bound <- largest_magnitude(x)
  if (bound > .Machine$integer.max) warn("NAs produced by integer overflow")
  like(x, core("as_integer", x), "integer", min(bound, .Machine$integer.max))
}

largest_magnitude <- function(x) {
  magnitudes <- like(x, core("map", "abs", x), "double")
  max(0, if (size(x) > 0) reduce("max", magnitudes, TRUE), na.rm = TRUE)
}

mapped <- function(x, name, type = x@type, how = "map") like(x, core(how, name, x), type, x@bound)

setMethod("Ops", c("gpuArray", "gpuArray"), function(e1, e2) operate(.Generic, e1, e2))
setMethod("Ops", c("gpuArray", "ANY"), function(e1, e2) operate(.Generic, e1, e2))
setMethod("Ops", c("ANY", "gpuArray"), function(e1, e2) operate(.Generic, e1, e2))
setMethod("+", c("gpuArray", "missing"), function(e1, e2) widened(e1, common_type(e1@type, "integer")))
setMethod("-", c("gpuArray", "missing"), function(e1, e2) {
  if (e1@type %in% c("logical", "integer")) 0L - e1 else mapped(e1, "negative")
})
setMethod("!", "gpuArray", function(x) x == 0)

apply_function <- function(name, x) {
  type <- typeof(baseenv()[[name]](specimens[[x@type]]))
  if (x@type %in% c("logical", "integer") && name %in% c("floor", "ceiling", "trunc", "round")) {
    return(like(x, handle(x), type, x@bound))
  }
  if (name %in% names(exact_functions)) return(mapped(x, exact_functions[[name]], type))
  if (!name %in% special_functions || (type == "complex" && name %in% inverse_functions)) return(on_host(name, x))
  if (name == "gamma") x <- like(x, core("where", x == 0, NaN, x))
  mapped(x, name, type, "map_keeping_na")
}

setMethod("Math", "gpuArray", function(x) {
  if (startsWith(.Generic, "cum")) accumulate(.Generic, x) else apply_function(.Generic, x)
})
setMethod("Complex", "gpuArray", function(z) {
  if (.Generic != "Arg") return(apply_function(.Generic, z))
  mapped(z, "angle", "double", if (z@type == "complex") "map" else "map_keeping_na")
})
setMethod("Math2", "gpuArray", function(x, digits) {
  if (.Generic == "round" && x@type != "complex" && (missing(digits) || identical(as.double(digits), 0))) {
    return(apply_function("round", x))
  }
  if (missing(digits)) on_host(.Generic, x) else on_host(.Generic, x, digits)
})
setMethod("log", "gpuArray", function(x, ...) {
  if (...length() == 0) return(apply_function("log", x))
  if (is_number(..1) && ..1 %in% c(2, 10)) apply_function(paste0("log", ..1), x) else log(x) / log(..1)
})

setMethod("is.na", "gpuArray", function(x) mapped(x, "isnan", "logical", "test"))
setMethod("is.finite", "gpuArray", function(x) mapped(x, "isfinite", "logical", "test"))
setMethod("is.infinite", "gpuArray", function(x) mapped(x, "isinf", "logical", "test"))
setMethod("is.nan", "gpuArray", function(x) on_host(is.nan, x))
setMethod("anyNA", "gpuArray", function(x, recursive = FALSE) reduce("sum", is.na(x)) > 0)

as_condition <- function(x) if (x@type == "logical") x else x != 0

# The methods below look for gpuArrays themselves. Dispatch would evaluate a branch of ifelse that is not
# needed, and cannot match dots of mixed classes.
setGeneric("ifelse")
setMethod("ifelse", "ANY", function(test, yes, no) {
  needs_gpu <- is.logical(test) &&
    (any(test, na.rm = TRUE) && is_gpu(yes) || !all(test, na.rm = TRUE) && is_gpu(no))
  if (needs_gpu) choose_elements(gpuArray(test), yes, no) else base::ifelse(test, yes, no)
})
setMethod("ifelse", "gpuArray", function(test, yes, no) {
  if (is.character(yes) || is.character(no)) return(base::ifelse(gpuGather(test), gpuGather(yes), gpuGather(no)))
  choose_elements(test, yes, no)
})

choose_elements <- function(test, yes, no) {
  yes <- as_operand(yes)
  no <- as_operand(no)
  data <- core("ifelse", test, spread(yes, test@extents), spread(no, test@extents))
  like(test, data, common_type(type_of(yes), type_of(no)), max(bound_of(yes), bound_of(no)))
}

any_gpu <- function(values) any(vapply(values, is_gpu, NA))

setGeneric("pmin")
setGeneric("pmax")
setMethod("pmin", "ANY", function(..., na.rm = FALSE) {
  if (!any_gpu(list(...))) return(base::pmin(..., na.rm = na.rm))
  parallel_extreme(if (na.rm) "fmin" else "minimum", lapply(list(...), dense))
})
setMethod("pmax", "ANY", function(..., na.rm = FALSE) {
  if (!any_gpu(list(...))) return(base::pmax(..., na.rm = na.rm))
  parallel_extreme(if (na.rm) "fmax" else "maximum", lapply(list(...), dense))
})

parallel_extreme <- function(name, arrays) {
  count <- recycled_length(vapply(arrays, size, 0))
  first <- if (size(arrays[[1]]) == count) arrays[[1]] else recycled(arrays[[1]], count)
  Reduce(function(a, b) {
    like(a, core("map", name, a, recycled(b, a@extents)), common_type("integer", a@type, b@type),
         max(a@bound, b@bound))
  }, arrays[-1], first)
}
