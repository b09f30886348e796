matrices <- c(samples, list(
  a = matrix(rnorm(16), 4, dimnames = list(letters[1:4], LETTERS[1:4])),
  positive = crossprod(matrix(rnorm(2400), 60)),
  complex = matrix(complex(real = rnorm(9), imaginary = rnorm(9)), 3),
  design = cbind(one = 1, t = 1:6, twice = 2 * (1:6) + 1, noise = rnorm(6)),
  response = setNames(rnorm(6), letters[1:6])
))

test_that("products agree", {
  agree(matrices, expressions = calls(
    c("%*%", "crossprod"), f(a, m), f(v, m), f(a, v), f(v, v), f(m, m), f(v, 1:3), f(holes, 1:3), f(z, a),
    f(diag(4), a), f(v, 2), f(2, v)
  ), v %*% t(v), crossprod(m), crossprod(v), crossprod(complex), tcrossprod(m), tcrossprod(v), tcrossprod(v, 1:3),
  tcrossprod(m, holes), tcrossprod(v, a), m[, 0] %*% t(m[, 0]), outer(v, 1:3), outer(1:2, m, "+"), outer(int, int),
  v %o% v)
})

test_that("solutions, determinants and Cholesky factors agree", {
  agree(matrices, solve(a), solve(a, v), solve(a, m), solve(complex), solve(diag(4), m), solve(m), solve(a, 1:3),
        solve(a * 0), solve(outer(v, v)), solve(positive), det(a), det(a * 0), det(m), determinant(positive),
        determinant(a, FALSE), chol(positive), chol(crossprod(m)), chol(-positive), chol(v[1]), tolerance = 1e-10)
  expect_error(solve(gpuArray(matrix(1, 2, 2))), "singular", class = "ambidex_numerical_error")
})

test_that("singular values and eigenvalues agree, and their vectors fit", {
  rebuilt <- function(parts) unname(parts$u %*% (parts$d * Conj(t(parts$v))))
  misfit <- function(x, parts = eigen(x)) 1 + max(Mod(x %*% parts$vectors - sweep(parts$vectors, 2, parts$values, "*")))
  agree(matrices, svd(m)$d, abs(svd(m)$v), rebuilt(svd(t(m))), rebuilt(svd(complex)), dim(svd(m, 4, 1)$u),
        names(svd(m, 0)), svd(m, 0, 0), svd(holes), eigen(positive)$values, abs(eigen(crossprod(m))$vectors),
        eigen(positive, only.values = TRUE), Mod(eigen(a)$values), eigen(a * upper.tri(a, TRUE))$values,
        misfit(positive), misfit(a), misfit(complex), misfit(complex + Conj(t(complex))),
        misfit(a * upper.tri(a, TRUE)),
        eigen(a, TRUE)$values, eigen(m), eigen(a * NA), isSymmetric(a), isSymmetric(positive), tolerance = 1e-10)
})

test_that("QR and least squares agree, also with dependent columns", {
  fit <- function(...) lm.fit(...)[c("coefficients", "residuals", "rank", "fitted.values", "df.residual")]
  agree(matrices, qr.R(qr(m)), qr.Q(qr(m)), abs(qr.Q(qr(m), TRUE)), qr.R(qr(m), TRUE), qr(design)[c("rank", "pivot")],
        qr.coef(qr(design), response), qr.coef(qr(m), a), qr.coef(qr(t(m)), 1:3), qr.resid(qr(design), response),
        qr.fitted(qr(m), a), qr.solve(m, v), qr.solve(a), qr.solve(design, response), qr(m * 0)$rank, qr(holes),
        fit(design, response), fit(unname(m), a), fit(design[, -3], 1:6, offset = response), fit(design, v),
        fit(design, response, singular.ok = FALSE), tolerance = 1e-10)
})
