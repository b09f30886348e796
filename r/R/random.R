# Random draws. They are element-wise work, so they fuse with what uses them.

# Each call takes its seed from R's own generator, so set.seed() governs the draws.
draw <- function(distribution, dim, ...) {
  if (!is.numeric(dim) || length(dim) == 0 || !isTRUE(all(dim >= 0 & dim == floor(dim)))) {
    fail("value", "'dim' must be a length, or the dimensions of an array, but it is ", describe(dim))
  }
  extents <- as.double(dim)
  parameters <- lapply(list(...), function(parameter) spread(as_operand(parameter), extents))
  seed <- sum(floor(runif(2) * 2^26) * c(2^26, 1))
  data <- do.call(core, c(list("draw", distribution, seed, extents), parameters))
  new_array(data, "double", extents, if (length(extents) > 1) layout_with(extents) else list())
}

# Counts are integers unless one is too large.
as_counts <- function(x, bound) {
  if (bound > .Machine$integer.max) bound <- largest_magnitude(x)
  if (bound > .Machine$integer.max) x else like(x, handle(x), "integer", bound)
}

gpuRunif <- function(dim, min = 0, max = 1) draw("uniform", dim, min, max)
gpuRnorm <- function(dim, mean = 0, sd = 1) draw("normal", dim, mean, sd)
gpuRexp <- function(dim, rate = 1) draw("exponential", dim, 1 / rate)
gpuRgamma <- function(dim, shape, rate = 1, scale = 1 / rate) draw("gamma", dim, shape, scale)
gpuRpois <- function(dim, lambda) as_counts(draw("poisson", dim, lambda), Inf)

gpuRbinom <- function(dim, size, prob) {
  if (!isTRUE(all(size == floor(size)))) fail("value", "gpuRbinom: 'size' must be whole, but it is ", describe(size))
  as_counts(draw("binomial", dim, size, prob), max(size, 0))
}
