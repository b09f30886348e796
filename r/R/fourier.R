# Fourier transforms. As in base R, the inverse is not divided by the length.

fourier <- function(z, inverse, by_columns) {
  if (size(z) == 0) return(widened(z, "complex"))
  like(z, core("fft", z, flag(inverse), flag(by_columns)), "complex")
}

setGeneric("fft")
setGeneric("mvfft")
setMethod("fft", "gpuArray", function(z, inverse = FALSE) fourier(z, inverse, FALSE))
setMethod("mvfft", "gpuArray", function(z, inverse = FALSE) {
  if (!is.matrix(z)) fail("shape", "mvfft: expected a matrix, but got ", describe(z), ". Use fft()")
  fourier(z, inverse, TRUE)
})
