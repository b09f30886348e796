\name{gpuDevice}
\alias{gpuDevice}
\alias{gpuInfo}
\alias{gpuMemory}
\alias{gpuWait}
\alias{gpuExplain}
\title{Where and when work runs}
\description{Pin the device, describe the machine, and finish or explain pending work.}
\usage{
gpuDevice(device = NULL)
gpuInfo()
gpuMemory()
gpuWait(...)
gpuExplain(x)
}
\arguments{
  \item{device}{\code{"cpu"} or \code{"gpu"} pins later work, and \code{"auto"} lets the library choose. The first
    setting is that of the environment variable \env{AMBIDEX_DEVICE}, or else \code{"auto"}.}
  \item{...}{gpuArrays to compute now, together. Results never depend on this, but timings do.}
  \item{x}{A \code{\link{gpuArray}}.}
}
\value{
  \code{gpuDevice} gives the setting before the call. \code{gpuInfo} gives a list that names the processor, the BLAS and
  the GPU, or says why there is none. \code{gpuMemory} gives the bytes that arrays hold on both devices, apart from host
  arrays of under 64 KiB. \code{gpuWait} gives its first argument. \code{gpuExplain} prints the steps that computing
  \code{x} would take, and gives that text.
}
\examples{
gpuDevice()
x <- gpuRnorm(1e5)
gpuExplain(exp(-x^2))
}
