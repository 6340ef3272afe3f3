# Writes tests/data/statistics: a simulated table, and for each line of Punnett the numbers that R gives.
# Usage, from the top of the checkout: Rscript tests/oracles/statistics.R
set.seed(1)
n <- 120
d <- data.frame(g = rbinom(n, 2, 0.35), age = round(rnorm(n, 50, 9), 1), sex = sample(c("F", "M"), n, TRUE),
  site = sample(c("east", "north", "west"), n, TRUE), years = sample(1:9, n, TRUE))
d$height <- round(160 + 2 * d$g + 12 * (d$sex == "M") + rnorm(n, 0, 5), 1)
d$case <- rbinom(n, 1, plogis(-3 + 0.6 * d$g + 0.04 * d$age))
d$events <- rpois(n, d$years * exp(-1 + 0.3 * d$g))
d$good <- rbinom(n, d$years, plogis(0.4 * d$g))
d$age[c(5, 17)] <- NA
dir.create("tests/data/statistics", showWarnings = FALSE)
write.csv(d, "tests/data/statistics/people.csv", row.names = FALSE)
sink("tests/data/statistics/expected.txt")
emit <- function(code, ...) cat(code, "==>", sprintf("%.15g", unlist(list(...))), "\n")

fresh <- "let r = %s; [r.table.estimate, r.table.se, r.table.p_value, r.loglik, r.aic, %s]"
for (formula in c("height ~ g + sex", "height ~ g * sex + site", "height ~ factor(g) + log(age) + I(age^2)", "height ~ site + g - 1",
  "height ~ sex + sex:g", "log(height) ~ (g + age) * site", "height ~ site * sex", "height ~ . - good - case")) {
  m <- lm(as.formula(formula), d); s <- summary(m)
  emit(sprintf(fresh, sprintf('lm(d, "%s")', formula), "r.sigma, r.r_squared, confint(r).lower"), coef(s)[, -3], logLik(m), AIC(m), s$sigma, s$r.squared, confint(m)[, 1])
}
m <- lm(height ~ g, d, weights = years); s <- summary(m)
emit(sprintf(fresh, 'lm(d, "height ~ g", #{ weights: "years" })', "r.r_squared"), coef(s)[, -3], logLik(m), AIC(m), s$r.squared)

# R takes its standard errors from the step before the last, so each fit is restarted until it no longer moves.
settled <- function(formula, family) {
  m <- glm(formula, family, d)
  for (i in 1:20) m <- do.call(glm, list(formula, family, d, start = coef(m)))
  m
}
new <- data.frame(g = c(0, 2), age = c(40, 65), sex = "M", site = c("west", "east"), years = 2)
predicted <- 'let p = predict(r, #{ g: [0, 2], age: [40, 65], sex: "M", site: ["west", "east"], years: 2 }, #{ se: true }); [p.fit, p.se]'
for (case in list(
  list(case ~ g + age + site, binomial(), '"case ~ g + age + site", #{ family: "binomial" }'),
  list(case ~ g * sex, binomial("probit"), '"case ~ g * sex", #{ family: "binomial", link: "probit" }'),
  list(events ~ g + offset(log(years)), poisson(), '"events ~ g + offset(log(years))", #{ family: "poisson" }'),
  list(cbind(good, years - good) ~ g, binomial(), '"good ~ g", #{ family: "binomial", trials: "years" }')
)) {
  m <- settled(case[[1]], case[[2]])
  emit(sprintf(fresh, sprintf("glm(d, %s)", case[[3]]), "r.deviance, fit(r).loglik"), coef(summary(m))[, -3], logLik(m), AIC(m), deviance(m), logLik(m))
  emit(predicted, predict(m, new, type = "response", se.fit = TRUE)[1:2])
}
emit('lrt(glm(d, "case ~ sex", #{ family: "binomial" }), glm(d, "case ~ sex + factor(g)", #{ family: "binomial" })).p_value',
  anova(settled(case ~ sex, binomial()), settled(case ~ sex + factor(g), binomial()), test = "LRT")[2, 5])
m <- lm(height ~ g, d); bread <- solve(crossprod(model.matrix(m)))
emit('fit(lm(d, "height ~ g"), #{ robust: true }).se.g', sqrt((bread %*% crossprod(model.matrix(m) * resid(m)) %*% bread)[2, 2]))

emit("let t = chisq_test(cross_table(d.site, d.g)); [t.statistic, t.df, t.p_value]", suppressWarnings(chisq.test(d$site, d$g))[1:3])
emit("chisq_test([[30, 70], [45, 55]], #{ correct: true }).p_value", chisq.test(rbind(c(30, 70), c(45, 55)))$p.value)
emit("chisq_test([315, 108, 101, 32], #{ probabilities: [9, 3, 3, 1] / 16 }).p_value", chisq.test(c(315, 108, 101, 32), p = c(9, 3, 3, 1) / 16)$p.value)
emit("[fisher_test(cross_table(d.site, d.g)).p_value, fisher_test(cross_table(d.case, d.g)).p_value]", fisher.test(d$site, d$g)$p.value, fisher.test(d$case, d$g)$p.value)
sides <- c(two_sided = "two.sided", less = "less", greater = "greater")
for (side in names(sides)) {
  option <- sprintf('#{ alternative: "%s" }', side)
  for (x in list(c(3, 1, 1, 3), c(0, 9, 7, 2), c(700, 1300, 450, 1550))) {
    emit(sprintf("fisher_test(matrix([%s], 2), %s).p_value", toString(x), option), fisher.test(matrix(x, 2, byrow = TRUE), alternative = sides[[side]])$p.value)
  }
  for (x in list(c(78, 124, 0.5), c(0, 12, 0.3), c(41, 900, 0.03))) {
    emit(sprintf("let t = binom_test(%s, %s); [t.p_value, t.interval]", toString(x), option), binom.test(x[1], x[2], x[3], sides[[side]])[3:4])
  }
  emit(sprintf("let t = t_test(d.height[d.case == 1], d.height[d.case == 0], %s); [t.statistic, t.df, t.p_value, t.interval]", option),
    t.test(d$height[d$case == 1], d$height[d$case == 0], sides[[side]])[1:4])
}
# fisher.test finds its odds ratio to four digits only, so the same equations are solved closely here.
tilted <- function(ln) prop.table(dhyper(0:12, 12, 18, 14) * exp(ln * 0:12))
solved <- function(f) exp(uniroot(f, c(-9, 9), tol = 1e-14)$root)
emit("let t = fisher_test([[9, 5], [3, 13]]); [t.odds_ratio, t.interval]", solved(function(ln) sum(tilted(ln) * 0:12) - 9),
  solved(function(ln) sum(tilted(ln)[10:13]) - 0.025), solved(function(ln) sum(tilted(ln)[1:10]) - 0.025))
emit("proportion_interval(7, 31, #{ level: 0.9 })", prop.test(7, 31, conf.level = 0.9, correct = FALSE)$conf.int)
p <- c(0.04, 0.001, NA, 0.02, 0.9, 0.02, 0.3)
for (method in c("BH", "holm", "bonferroni")) emit(sprintf('drop_missing(p_adjust([%s], "%s"))', toString(p), method), na.omit(p.adjust(p, method)))
a <- rbind(c(4, 1, 2), c(1, 3, 0), c(2, 0, 5))
emit("let a = matrix([[4, 1, 2], [1, 3, 0], [2, 0, 5]]); [matmul(a, a), solve(a, [1, 2, 3]), inverse(a), det(a), cholesky(a), eigen(a).values, abs(eigen(a).vectors)]",
  a %*% a, solve(a, 1:3), solve(a), det(a), chol(a), eigen(a)$values, t(abs(eigen(a)$vectors)))
