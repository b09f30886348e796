\name{gpuArray-statistics}
\alias{gpuArray-statistics}
\alias{Summary,gpuArray-method}
\alias{colSums,ANY-method}
\alias{colSums,gpuObject-method}
\alias{colMeans,ANY-method}
\alias{colMeans,gpuObject-method}
\alias{rowSums,ANY-method}
\alias{rowSums,gpuObject-method}
\alias{rowMeans,ANY-method}
\alias{rowMeans,gpuObject-method}
\alias{order,ANY-method}
\alias{which,ANY-method}
\alias{which,gpuArray-method}
\alias{which.min,ANY-method}
\alias{which.min,gpuArray-method}
\alias{which.max,ANY-method}
\alias{which.max,gpuArray-method}
\alias{var,ANY,ANY-method}
\alias{var,ANY,gpuObject-method}
\alias{var,gpuObject,ANY-method}
\alias{var,gpuObject,gpuObject-method}
\alias{sd,ANY-method}
\alias{sd,gpuArray-method}
\alias{cov,ANY,ANY-method}
\alias{cov,ANY,gpuObject-method}
\alias{cov,gpuObject,ANY-method}
\alias{cov,gpuObject,gpuObject-method}
\alias{cor,ANY,ANY-method}
\alias{cor,ANY,gpuObject-method}
\alias{cor,gpuObject,ANY-method}
\alias{cor,gpuObject,gpuObject-method}
\alias{sweep,ANY,ANY,ANY-method}
\alias{sweep,ANY,ANY,gpuObject-method}
\alias{sweep,gpuObject,ANY,ANY-method}
\alias{sweep,gpuObject,ANY,gpuObject-method}
\alias{dist,ANY-method}
\alias{dist,gpuArray-method}
\alias{mean.gpuArray}
\alias{median.gpuArray}
\alias{quantile.gpuArray}
\alias{diff.gpuArray}
\alias{sort.gpuArray}
\alias{scale.gpuArray}
\title{Summaries, sorting and statistics}
\description{
  These take a \code{\link{gpuArray}} and their usual arguments, such as \code{na.rm}:
  \itemize{
    \item the \code{Summary} group, \code{mean}, \code{median}, \code{var}, \code{sd}, \code{cov} and \code{cor};
    \item \code{rowSums}, \code{colSums}, \code{rowMeans}, \code{colMeans}, \code{cumsum} and its like, and \code{diff};
    \item \code{sort}, \code{order}, \code{which}, \code{which.min} and \code{which.max};
    \item \code{scale}, \code{sweep} and \code{dist}.
  }
}
\details{
  The \code{Summary} group looks only at its first argument, so write \code{max(x, 0)} and not \code{max(0, x)}.

  Sums are pairwise in double precision, where base R uses long double, so the last digits may differ.

  Base R computes the following on a copy of the values: rank correlations, pairwise deletion when there is an
  \code{NA}, the Canberra and binary distances, trimmed means, \code{quantile}, \code{unique}, and the order of complex
  numbers.
}
\value{
  A summary of a whole array is a plain number, and \code{dist} gives an ordinary \code{dist} object. Other results are
  gpuArrays.
}
\examples{
x <- gpuArray(as.matrix(USArrests))
cor(x)
hclust(dist(scale(x)))
}
