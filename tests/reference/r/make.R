# Writes the expected tables in this folder. Run from here: Rscript make.R
suppressMessages({library(afex); library(emmeans); library(survival)})
options(contrasts = c("contr.sum", "contr.poly"))
save <- function(table, name) write.csv(as.data.frame(table), paste0(name, ".csv"), row.names = FALSE)

between <- read.csv("../anova_between.csv", stringsAsFactors = TRUE)
grid <- emmeans(lm(y ~ type * structure, between), ~ structure * type)
save(grid, "between_means")
cells <- as.data.frame(grid)
hardest <- ifelse(cells$type == "relational" & cells$structure == "family", 1, -1 / 3)
save(summary(contrast(grid, list(planned = hardest)), infer = TRUE), "between_planned")
save(summary(rbind(pairs(grid, simple = "type")), adjust = "holm"), "between_simple")
residual <- residuals(lm(y ~ type * structure, between))
save(list(shapiro = shapiro.test(residual)$p.value,
          levene = car::leveneTest(y ~ type * structure, between)[1, 3]), "between_checks")

mixed <- aov_ez("subject", "y", read.csv("../anova_mixed.csv", stringsAsFactors = TRUE),
                between = "group", within = c("area", "context"))
save(emmeans(mixed, ~ context * area * group, model = "multivariate"), "mixed_means")
areas <- pairs(emmeans(mixed, ~ area, model = "multivariate"))
save(cbind(summary(areas, adjust = "holm"), confint(areas, adjust = "none")[c("lower.CL", "upper.CL")]), "mixed_pairs")
full <- emmeans(mixed, ~ context * area * group, model = "multivariate")
save(summary(rbind(pairs(full, simple = "context")), adjust = "holm"), "mixed_simple")
save(unclass(summary(mixed)$sphericity.tests), "mixed_sphericity")

# A 2 x 3 between, 3 x 2 within design.
set.seed(1)
people <- data.frame(id = 1:47, a = rep(c("a1", "a2"), c(20, 27)), b = sample(c("b1", "b2", "b3"), 47, TRUE))
wide <- merge(people, expand.grid(u = c("u1", "u2", "u3"), v = c("v1", "v2")))
wide$y <- round(rnorm(47)[wide$id] + rnorm(nrow(wide), sd = as.integer(wide$u)) + (wide$a == "a1") * as.integer(wide$u) / 2, 3)
save(wide, "wide")
table <- suppressMessages(anova(aov_ez("id", "y", wide, between = c("a", "b"), within = c("u", "v")), correction = "GG"))
save(list(effect = rownames(table), F = table$F, p_gg = table$`Pr(>F)`, generalized_eta2 = table$ges), "wide_anova")

times <- data.frame(a = rep(c("a1", "a2"), c(34, 49)), b = sample(c("b1", "b2", "b3"), 83, TRUE), stringsAsFactors = TRUE)
drawn <- 24 * ceiling(exp(rnorm(83, 5.3 + 0.7 * (times$a == "a1" & times$b == "b2"), 0.8)) / 24)
end <- ifelse(runif(83) < 0.1, sample(30:300, 83, TRUE), 600)
times$time <- pmin(drawn, end)
times$reached <- drawn <= end
save(times, "times")
precise <- survreg.control(rel.tolerance = 1e-13, maxiter = 200)
fit <- function(x) survreg(Surv(times$time, times$reached) ~ x - 1, dist = "lognormal", control = precise)
x <- model.matrix(~ a * b, times)
chi2 <- sapply(1:3, function(term) 2 * (fit(x)$loglik[2] - fit(x[, attr(x, "assign") != term])$loglik[2]))
df <- tabulate(attr(x, "assign"))
save(list(effect = c("a", "b", "a:b"), df = df, chi2 = chi2, p = pchisq(chi2, df, lower.tail = FALSE)), "times_tests")
means <- fit(model.matrix(~ b:a - 1, times))
save(c(list(median = exp(coef(means)), scale = means$scale), setNames(as.data.frame(exp(confint(means))), c("low", "high"))), "times_cells")
save(unclass(survfit(Surv(time, reached) ~ 1, times))[c("time", "surv")], "times_curve")

packages <- c("base", "afex", "emmeans", "survival", "car")
writeLines(paste(sub("base", "R", packages), sapply(packages, function(name) format(packageVersion(name)))), "versions.txt")
