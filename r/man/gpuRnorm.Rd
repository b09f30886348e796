\name{gpuRnorm}
\alias{gpuRnorm}
\alias{gpuRunif}
\alias{gpuRexp}
\alias{gpuRgamma}
\alias{gpuRpois}
\alias{gpuRbinom}
\title{Random draws}
\description{Make a \code{\link{gpuArray}} of random numbers. The draws fuse with the work that uses them.}
\usage{
gpuRunif(dim, min = 0, max = 1)
gpuRnorm(dim, mean = 0, sd = 1)
gpuRexp(dim, rate = 1)
gpuRgamma(dim, shape, rate = 1, scale = 1 / rate)
gpuRpois(dim, lambda)
gpuRbinom(dim, size, prob)
}
\arguments{
  \item{dim}{The length of a vector, or the dimensions of an array.}
  \item{min, max, mean, sd, rate, shape, scale, lambda, size, prob}{As in \code{\link{rnorm}} and its like. They are
    recycled, and may be gpuArrays. One that is out of range or \code{NA} is an error.}
}
\details{
  Each call takes a seed from R's own generator, so \code{\link{set.seed}} makes the draws repeat. They come from Philox,
  and are the same on either device, but they are not the numbers that \code{rnorm} gives for that seed.
}
\value{A gpuArray of doubles, or of integers for counts that fit.}
\examples{
set.seed(1)
4 * mean(gpuRunif(1e5)^2 + gpuRunif(1e5)^2 < 1)
gpuRnorm(c(2, 3), mean = c(0, 100))
}
