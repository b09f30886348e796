\name{gpuArray-elementwise}
\alias{gpuArray-elementwise}
\alias{Ops,ANY,gpuArray-method}
\alias{Ops,gpuArray,ANY-method}
\alias{Ops,gpuArray,gpuArray-method}
\alias{Math,gpuArray-method}
\alias{Math2,gpuArray-method}
\alias{Complex,gpuArray-method}
\alias{+,gpuArray,missing-method}
\alias{-,gpuArray,missing-method}
\alias{!,gpuArray-method}
\alias{log,gpuArray-method}
\alias{ifelse,ANY-method}
\alias{ifelse,gpuArray-method}
\alias{pmin,ANY-method}
\alias{pmax,ANY-method}
\alias{is.na,gpuArray-method}
\alias{is.nan,gpuArray-method}
\alias{is.finite,gpuArray-method}
\alias{is.infinite,gpuArray-method}
\alias{anyNA,gpuArray-method}
\title{Operators and element-wise functions}
\description{
  The \code{Ops}, \code{Math} and \code{Complex} groups, \code{ifelse}, \code{pmin}, \code{pmax}, \code{is.na} and its
  like work on a \code{\link{gpuArray}} with base R's rules for types, names, recycling and \code{NA}. Either operand
  may be an ordinary vector, matrix or array.
}
\details{
  These functions only record their work. It runs when a value is needed, and a whole expression then takes one pass
  over memory. So there is no warning when a function produces \code{NaN}. Integer overflow gives \code{NA}, with the
  usual warning.

  The type of \code{ifelse} is the wider of those of \code{yes} and \code{no}, even if one of them is never chosen.

  Base R computes the following on a copy of the values: \code{signif}, \code{round} with digits, \code{digamma},
  \code{trigamma}, \code{sinpi}, \code{cospi}, \code{tanpi}, \code{is.nan}, and the inverse trigonometric and
  hyperbolic functions of complex numbers.
}
\examples{
x <- gpuArray(c(a = -1, b = NA, c = 4))
ifelse(x > 0, sqrt(abs(x)), 0)
}
