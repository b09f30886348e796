\name{gpuArray-algebra}
\alias{gpuArray-algebra}
\alias{\%*\%,ANY,gpuObject-method}
\alias{\%*\%,gpuObject,ANY-method}
\alias{\%*\%,gpuObject,gpuObject-method}
\alias{crossprod,ANY,ANY-method}
\alias{crossprod,ANY,gpuObject-method}
\alias{crossprod,gpuObject,ANY-method}
\alias{crossprod,gpuObject,gpuObject-method}
\alias{tcrossprod,ANY,ANY-method}
\alias{tcrossprod,ANY,gpuObject-method}
\alias{tcrossprod,gpuObject,ANY-method}
\alias{tcrossprod,gpuObject,gpuObject-method}
\alias{outer,ANY,ANY-method}
\alias{outer,ANY,gpuObject-method}
\alias{outer,gpuObject,ANY-method}
\alias{outer,gpuObject,gpuObject-method}
\alias{solve,ANY,ANY-method}
\alias{solve,matrix,gpuArray-method}
\alias{svd,ANY-method}
\alias{svd,gpuArray-method}
\alias{eigen,ANY-method}
\alias{eigen,gpuArray-method}
\alias{fft,ANY-method}
\alias{fft,gpuArray-method}
\alias{mvfft,ANY-method}
\alias{mvfft,gpuArray-method}
\alias{qr.Q,ANY-method}
\alias{qr.Q,gpuQR-method}
\alias{qr.R,ANY-method}
\alias{qr.R,gpuQR-method}
\alias{qr.coef,ANY-method}
\alias{qr.coef,gpuQR-method}
\alias{qr.fitted,ANY-method}
\alias{qr.fitted,gpuQR-method}
\alias{qr.resid,ANY-method}
\alias{qr.resid,gpuQR-method}
\alias{qr.solve,ANY-method}
\alias{qr.solve,gpuArray-method}
\alias{lm.fit,ANY,ANY-method}
\alias{lm.fit,ANY,gpuObject-method}
\alias{lm.fit,gpuObject,ANY-method}
\alias{lm.fit,gpuObject,gpuObject-method}
\alias{solve.gpuArray}
\alias{chol.gpuArray}
\alias{determinant.gpuArray}
\alias{qr.gpuArray}
\alias{isSymmetric.gpuArray}
\title{Linear algebra, least squares and Fourier transforms}
\description{
  These take a \code{\link{gpuArray}}: \code{\%*\%}, \code{crossprod}, \code{tcrossprod}, \code{outer}, \code{solve},
  \code{det}, \code{determinant}, \code{chol}, \code{qr}, \code{svd}, \code{eigen}, \code{lm.fit}, \code{fft} and
  \code{mvfft}.
}
\details{
  \code{solve} estimates the condition number after scaling the rows and columns, so it accepts some badly scaled
  matrices that base R refuses. Singular vectors and eigenvectors may differ from base R's in sign.

  \code{qr} takes a real matrix, and gives a list of class \code{gpuQR} that has \code{rank} and \code{pivot}. Pass it to
  \code{qr.Q}, \code{qr.R}, \code{qr.coef}, \code{qr.fitted}, \code{qr.resid} or \code{solve}. As in base R, a column that
  depends on earlier ones moves to the end, and its coefficient is \code{NA}. A row of R may differ in sign, together with
  its column of Q.

  \code{lm.fit} gives \code{coefficients}, \code{residuals}, \code{fitted.values}, \code{rank}, \code{df.residual} and
  \code{qr}.
}
\examples{
design <- gpuArray(model.matrix(~ wt + hp, mtcars))
lm.fit(design, mtcars$mpg)$coefficients
eigen(crossprod(design))$values
}
