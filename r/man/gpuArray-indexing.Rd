\name{gpuArray-indexing}
\alias{gpuArray-indexing}
\alias{[,gpuArray-method}
\alias{[<-,gpuArray-method}
\alias{[[,gpuArray-method}
\alias{[[<-,gpuArray-method}
\alias{length,gpuObject-method}
\alias{dim,gpuObject-method}
\alias{dim<-,gpuArray-method}
\alias{dimnames,gpuObject-method}
\alias{dimnames<-,gpuObject-method}
\alias{names,gpuArray-method}
\alias{names<-,gpuArray-method}
\alias{drop,ANY-method}
\alias{drop,gpuArray-method}
\alias{rep,gpuArray-method}
\alias{diag,ANY-method}
\alias{diag,gpuArray-method}
\alias{t.gpuArray}
\alias{aperm.gpuArray}
\alias{rev.gpuArray}
\alias{c.gpuArray}
\alias{cbind.gpuArray}
\alias{rbind.gpuArray}
\title{Subscripts, shapes and joining}
\description{
  A \code{\link{gpuArray}} takes all of R's subscripts: positive, negative, logical and character vectors, matrices of
  coordinates, and \code{drop}. A subscript may itself be a gpuArray. \code{dim}, \code{dimnames} and \code{names} can
  be read and set, and \code{t}, \code{aperm}, \code{drop}, \code{rev}, \code{rep}, \code{diag}, \code{c}, \code{cbind}
  and \code{rbind} rearrange as usual.
}
\details{
  \code{x[i]} is a gpuArray, and \code{x[[i]]} is a plain number, which is what \code{if} needs.

  A replacement takes time in proportion to the elements that it replaces, so a loop may fill a large matrix column by
  column. Other variables that hold the array keep their values.

  \code{c} looks only at its first argument, so write \code{c(gpuArray(1), x)} and not \code{c(1, x)}.
}
\examples{
m <- gpuArray(matrix(1:6, 2, dimnames = list(c("a", "b"), NULL)))
m[m > 4] <- 0L
cbind(m["b", -1], 7)
}
