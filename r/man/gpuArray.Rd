\name{gpuArray}
\alias{gpuArray}
\alias{ambidex}
\alias{ambidex-package}
\alias{gpuGather}
\alias{gpuArray-class}
\alias{as.matrix.gpuObject}
\alias{as.array.gpuObject}
\alias{coerce,gpuArray,logical-method}
\alias{coerce,gpuArray,numeric-method}
\alias{coerce,gpuObject,matrix-method}
\alias{as.character,gpuObject-method}
\alias{as.complex,gpuObject-method}
\alias{as.integer,gpuObject-method}
\alias{as.logical,gpuObject-method}
\alias{as.numeric,gpuObject-method}
\alias{as.vector,gpuObject-method}
\alias{is.array,gpuArray-method}
\alias{is.matrix,gpuArray-method}
\alias{is.numeric,gpuArray-method}
\alias{show,gpuObject-method}
\alias{xtfrm,gpuArray-method}
\title{Arrays on the CPU or the GPU}
\description{
  \code{gpuArray} copies a vector, matrix or array into the Ambidex library. Base R's functions then work on it, and each
  step runs on the CPU or an NVIDIA GPU, whichever should finish first. \code{gpuGather} brings the values back, and so do
  \code{as.vector}, \code{as.matrix} and \code{as.array}.
}
\usage{
gpuArray(x)
gpuGather(x)
}
\arguments{
  \item{x}{For \code{gpuArray}, logical, integer, double or complex values, or a
    \link[=gpuSparse-class]{sparse matrix}. For \code{gpuGather}, anything: a plain list is gathered element by element,
    and an ordinary value is left as it is.}
}
\details{
  A gpuArray keeps the type, \code{dim}, \code{dimnames} and \code{names} of \code{x}, and no other attribute. It is a
  value like any other: R's collector frees its memory, and \code{saveRDS} stores its elements.

  An error that the package raises has the class \code{ambidex_error}, and also \code{ambidex_shape_error} or the like,
  with \code{type}, \code{index}, \code{value}, \code{numerical}, \code{device} or \code{memory} in the middle. A bad
  subscript gives base R's own error. Warnings have the class \code{ambidex_warning}.
}
\value{An S4 object from \code{gpuArray}, and an ordinary R value from \code{gpuGather}.}
\seealso{
  \link{gpuArray-elementwise}, \link{gpuArray-indexing}, \link{gpuArray-statistics}, \link{gpuArray-algebra},
  \code{\link{gpuRnorm}}, \code{\link{gpuDevice}}, and \code{vignette("mcmc", "ambidex")}.
}
\examples{
x <- gpuArray(seq(0, 1, length.out = 1e5))
mean(x * exp(-x^2))
as.vector(x[2:3])
}
