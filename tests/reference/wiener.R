# Makes wiener.csv: Rscript tests/reference/wiener.R > tests/reference/wiener.csv
# The density is RWiener's, and the probability is its integral.
library(RWiener)
set.seed(1)
n <- 120
cases <- data.frame(
  time = signif(exp(runif(n, log(0.03), log(5))), 3),
  drift = round(rnorm(n, 0, 2), 2),
  boundary = round(runif(n, 0.5, 4), 2),
  start = round(runif(n, 0.1, 0.9), 2),
  bound = sample(c("upper", "lower"), n, replace = TRUE)
)
cases$drift[1:4] <- 0
density <- function(t, i) with(cases[i, ], dwiener(
  t + 1, alpha = boundary, tau = 1, beta = start, delta = drift, resp = rep(bound, length(t))
))
cases$density <- sapply(1:n, function(i) density(cases$time[i], i))
cases$probability <- sapply(1:n, function(i) integrate(
  density, 0, cases$time[i], i = i, rel.tol = 1e-10, stop.on.error = FALSE
)$value)
write.csv(cases, row.names = FALSE, quote = FALSE)
