# Writes the expected tables for covariates, mixed models and Bayes factors. All data are simulated.
# Run from here, after make.R: Rscript covariates.R
suppressMessages({library(afex); library(emmeans); library(survival); library(lme4); library(BayesFactor)})
options(contrasts = c("contr.sum", "contr.poly"))
save <- function(table, name) write.csv(as.data.frame(table), paste0(name, ".csv"), row.names = FALSE)
set.seed(2)

scores <- read.csv("wide.csv", stringsAsFactors = TRUE)
people <- unique(scores[c("id", "a", "b")])
people$age <- round(rnorm(47, 40 + 6 * (people$a == "a1"), 9))
people$span <- round(rnorm(47, 5), 1)
save(people[c("id", "age", "span")], "covariates")
people[c("age", "span")] <- scale(people[c("age", "span")], scale = FALSE)
model <- suppressWarnings(suppressMessages(aov_ez("id", "y", merge(scores, people), between = c("a", "b"),
    within = c("u", "v"), covariate = c("age", "span"), factorize = FALSE)))
table <- anova(model, correction = "GG")
save(list(effect = rownames(table), F = table$F, p_gg = table$`Pr(>F)`, mse = table$MSE, generalized_eta2 = table$ges), "ancova")
save(emmeans(model, ~ v * u * b * a, model = "multivariate"), "ancova_means")
save(rbind(summary(pairs(emmeans(model, ~ b, model = "multivariate")), adjust = "none"),
           summary(pairs(emmeans(model, ~ u, model = "multivariate")), adjust = "none")), "ancova_pairs")
save(test(emmeans(model, ~ 1, model = "multivariate"), null = 0.25), "ancova_against")

times <- read.csv("times.csv", stringsAsFactors = TRUE)
times$age <- round(rnorm(83, 30) + log(times$time), 1)
save(times["age"], "times_age")
x <- model.matrix(~ a * b + age, times)
fit <- function(x) survreg(Surv(times$time, times$reached) ~ x - 1, dist = "lognormal",
                           control = survreg.control(rel.tolerance = 1e-13, maxiter = 200))
save(list(effect = c("a", "b", "age", "a:b"),
          chi2 = sapply(1:4, function(term) 2 * (fit(x)$loglik[2] - fit(x[, attr(x, "assign") != term])$loglik[2]))), "times_age_tests")

means <- aggregate(y ~ id + a, scores, mean)
byv <- aggregate(y ~ id + v, scores, mean)
bf <- function(...) extractBF(ttestBF(...))$bf
save(list(test = c("one sample", "two samples", "paired"),
          bf10 = c(bf(means$y, mu = 0.1), bf(means$y[means$a == "a1"], means$y[means$a == "a2"]),
                   bf(byv$y[byv$v == "v1"], byv$y[byv$v == "v2"], paired = TRUE))), "bayes")
grid <- expand.grid(t = c(0, 0.7, 2.1, 4.9), n = c(3, 12, 150, 4000))
grid$bf10 <- mapply(function(t, n) exp(ttest.tstat(t, n, rscale = "medium")$bf), grid$t, grid$n)
save(grid, "bayes_grid")

# Trials of people who leave after different numbers of blocks.
trials <- merge(people, expand.grid(trial = 1:6, block = 1:8))
trials <- trials[trials$block <= sample(4:8, 47, TRUE)[trials$id], ]
own <- matrix(rnorm(4 * 47), 47)[trials$id, ]
trials$correct <- rbinom(nrow(trials), 1, plogis(0.6 * own[, 1] + 0.02 * trials$age +
    (trials$block - 2) * (0.2 + 0.2 * (trials$a == "a1") + 0.15 * own[, 2] + 0.1 * own[, 1])))
trials$log_rt <- round(0.3 * own[, 3] + trials$block * (-0.05 + 0.04 * own[, 4]) + rnorm(nrow(trials), sd = 0.4), 3)
save(trials[c("id", "block", "correct", "log_rt")], "trials")
trials$time <- trials$block - mean(trials$block)
fits <- list(
    logistic = glmer(correct ~ a * b * time + age + (time | id), trials, binomial,
                     control = glmerControl("bobyqa", tolPwrss = 1e-10, optCtrl = list(maxfun = 1e5))),
    linear = lmer(log_rt ~ a * b * time + age + (time | id), trials))
for (name in names(fits)) {
    fit <- fits[[name]]
    levels <- as.data.frame(emmeans(fit, ~ b * a, at = list(time = 0, age = 0), lmer.df = "asymptotic"))
    slopes <- as.data.frame(emtrends(fit, ~ b * a, "time", lmer.df = "asymptotic"))
    save(list(estimate = c(levels$emmean, slopes$time.trend), se = c(levels$SE, slopes$SE)), paste0(name, "_estimates"))
    save(list(sd = attr(VarCorr(fit)$id, "stddev")), paste0(name, "_spread"))
    wald <- car::Anova(fit, type = 3)[-1, ]
    save(list(effect = sub("time", "block", rownames(wald)), F = wald$Chisq / wald$Df), paste0(name, "_tests"))
}

packages <- c("base", "afex", "emmeans", "survival", "car", "lme4", "BayesFactor")
writeLines(paste(sub("base", "R", packages), sapply(packages, function(name) format(packageVersion(name)))), "versions.txt")
