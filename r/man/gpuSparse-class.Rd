\name{gpuSparse-class}
\alias{gpuSparse-class}
\alias{-,gpuSparse,missing-method}
\alias{[,gpuSparse-method}
\alias{Math,gpuSparse-method}
\alias{Ops,ANY,gpuSparse-method}
\alias{Ops,gpuArray,gpuSparse-method}
\alias{Ops,gpuSparse,ANY-method}
\alias{Ops,gpuSparse,gpuArray-method}
\alias{Ops,gpuSparse,gpuSparse-method}
\alias{Summary,gpuSparse-method}
\title{Sparse matrices}
\description{
  \code{\link{gpuArray}} makes a \code{gpuSparse} of a \code{dgCMatrix}, or of any other sparse matrix of the \pkg{Matrix}
  package. \code{\link{gpuGather}} gives a \code{dgCMatrix} back, and \code{as.matrix} a dense matrix.
}
\details{
  The library does \code{\%*\%}, \code{crossprod}, \code{tcrossprod}, \code{t}, \code{solve}, \code{rowSums} and its
  family, sums and differences of two sparse matrices, and scaling by a number. The \pkg{Matrix} package does other
  operators, subscripts, and the \code{Math} and \code{Summary} groups, on a copy. A sparse matrix cannot be assigned into.
}
\examples{
if (requireNamespace("Matrix", quietly = TRUE)) {
  a <- gpuArray(Matrix::bandSparse(5, k = -1:1, diagonals = list(rep(-1, 4), rep(4, 5), rep(-1, 4))))
  solve(a, 1:5)
}
}
