# Writes accumulators.csv: the density of a choice at a time, among three linear ballistic
# accumulators, and the probability that none has arrived by then.
library(rtdists)
set.seed(1)
n <- 60
cases <- data.frame(
  seconds = round(runif(n, 0.1, 4), 3), choice = sample(3, n, TRUE), t0 = round(runif(n, 0, 0.5), 3),
  threshold = round(runif(n, 0.2, 2), 3), start = round(runif(n, 0.02, 0.9), 3),
  noise = round(runif(n, 0.08, 1), 3), rate1 = round(runif(n, 0, 0.9), 3)
)
cases$rate2 <- round((1 - cases$rate1) * runif(n), 3)
cases$rate3 <- 1 - cases$rate1 - cases$rate2
for (row in seq_len(n)) {
  with(cases[row, ], {
    rates <- c(rate1, rate2, rate3)
    A <- start * threshold
    cases$density[row] <<- dLBA(seconds, choice, A, threshold, t0, mean_v = rates,
                                sd_v = rep(noise, 3), silent = TRUE)
    cases$waiting[row] <<- prod(1 - sapply(rates, function(rate)
      plba_norm(seconds, A, threshold, t0, rate, noise)))
  })
}
write.csv(cases, "accumulators.csv", row.names = FALSE)
