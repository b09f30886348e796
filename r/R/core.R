# Calls into the library, and the conditions that come of them.

# Signals an error of the classes "ambidex_<kind>_error" and "ambidex_error".
fail <- function(kind, ...) {
  stop(errorCondition(paste0(...), class = c(sprintf("ambidex_%s_error", kind), "ambidex_error")))
}

warn <- function(...) warning(warningCondition(paste0(...), class = "ambidex_warning"))

# Runs an operation from src/bridge/. Its arguments are arrays, doubles, text or NULL.
core <- function(operation, ...) {
  arguments <- list(...)
  result <- .Call(C_call, operation, arguments)
  if (is_report(result) && "memory" %in% result[[2]]) {
    gc()
    result <- .Call(C_call, operation, arguments)
  }
  if (!is_report(result)) return(result)
  conditions <- matrix(unlist(result[[2]]), 2)
  for (i in seq_len(ncol(conditions))) {
    if (conditions[1, i] == "warning") warn(conditions[2, i]) else fail(conditions[1, i], conditions[2, i])
  }
  result[[1]]
}

is_report <- function(result) is.pairlist(result) && !is.null(result)

# A logical argument, as the number that `core` takes.
flag <- function(value) {
  if (!is.atomic(value) || length(value) != 1 || is.na(as.logical(value))) {
    fail("value", "'", deparse1(substitute(value)), "' must be TRUE or FALSE, not ", describe(value))
  }
  as.double(as.logical(value))
}

# A value, for a message.
describe <- function(x) {
  if (is.atomic(x) && !is.object(x) && length(x) <= 6 && is.null(dim(x))) return(deparse1(x))
  extents <- if (is.null(dim(x))) length(x) else dim(x)
  sprintf("a %s of size %s", class(x)[1], paste(format(extents, scientific = FALSE, trim = TRUE), collapse = " x "))
}
