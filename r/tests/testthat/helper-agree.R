# Evaluates each expression twice, on `inputs` as they are and as gpuArrays, and expects the same outcome: the
# same type, attributes and gaps, nearly the same numbers, or an error both times.
agree <- function(inputs, ..., expressions = list(), tolerance = 1e-12) {
  frame <- parent.frame()
  arrays <- lapply(inputs, gpuArray)
  outcome <- function(expression, values) {
    tryCatch(gpuGather(suppressWarnings(eval(expression, values, frame))), error = identity)
  }
  differences <- lapply(c(eval(substitute(alist(...))), expressions), function(expression) {
    found <- difference(outcome(expression, inputs), outcome(expression, arrays), tolerance)
    if (length(found) > 0) paste0(deparse1(expression), ": ", toString(found))
  })
  testthat::expect(is.null(unlist(differences)), paste(c("", unlist(differences)), collapse = "\n"))
}

difference <- function(expected, actual, tolerance) {
  if (inherits(expected, "error")) return(if (!inherits(actual, "error")) "base R refuses this")
  if (inherits(actual, "error")) return(conditionMessage(actual))
  kinds <- function(x) rapply(list(x), function(part) list(typeof(part), which(is.nan(part))), how = "list")
  is_numbers <- is.atomic(expected) && is.atomic(actual)
  c(if (is_numbers && !identical(kinds(expected), kinds(actual))) paste("type or NaN:", typeof(actual)),
    setdiff(as.character(all.equal(expected, actual, tolerance = tolerance)), "TRUE"))
}

# A call of each function with each list of arguments.
calls <- function(functions, ...) {
  forms <- lapply(eval(substitute(alist(...))), function(form) as.list(form)[-1])
  unlist(lapply(functions, function(name) lapply(forms, function(form) as.call(c(as.name(name), form)))))
}

set.seed(1)
samples <- list(
  v = c(a = 1.5, b = -2, c = 0, d = 7.25),
  gaps = c(3, NA, -1, Inf, 0.5, -Inf),
  nan = c(2, NaN, 1, 2),
  int = c(4L, NA, -7L, 0L),
  lgl = c(TRUE, NA, FALSE, TRUE),
  z = complex(real = c(1, -2, 0.5, 3), imaginary = c(2, 0.25, -1, 1)),
  m = matrix(rnorm(12), 4, dimnames = list(row = letters[1:4], column = LETTERS[1:3])),
  holes = matrix(c(1:4, NA, 6:12), 4),
  cube = array(rnorm(24), 2:4, list(NULL, c("p", "q", "r"), NULL)),
  line = array(1:3, 3, list(c("x", "y", "z"))),
  none = double()
)
