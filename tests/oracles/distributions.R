# Writes tests/data/distributions.csv: R's values on a grid that reaches the far tails and large parameters.
# Usage: Rscript tests/oracles/distributions.R > tests/data/distributions.csv
laws <- list(
  norm = list(c(0, 1), c(-3, 0.01)), chisq = list(1, 2, 7.5, 1e4), t = list(1, 3.5, 30, 1e7),
  f = list(c(1, 1), c(2, 40), c(300, 7)), binom = list(c(2, 0.3), c(40, 0.5), c(1e6, 0.5), c(5000, 1e-4)),
  pois = list(0.01, 4, 1e5), beta = list(c(0.5, 0.5), c(7, 3), c(2000, 50)), gamma = list(c(0.1, 1), c(3, 0.5), c(1e4, 20)),
  exp = list(0.5), logis = list(c(1, 2)), unif = list(c(-1, 3)), hyper = list(c(10, 20, 8), c(1000, 1000, 1000), c(30, 1e5, 500))
)
discrete <- c("binom", "pois", "hyper")
emit <- function(name, x, parameters, options, value) {
  if (!is.nan(value)) cat(sprintf("%s,%s,%s,%.17g\n", name, paste(sprintf("%.17g", c(x, parameters)), collapse = " "), options, value))
}
cat("function,arguments,options,value\n")
for (law in names(laws)) for (parameters in laws[[law]]) {
  at <- function(prefix, x, ...) suppressWarnings(do.call(paste0(prefix, law), c(list(x), as.list(parameters), list(...))))
  for (upper in c(FALSE, TRUE)) for (p in c(1e-300, 1e-50, 1e-10, 0.025, 0.4)) {
    side <- if (upper) "upper" else ""
    x <- at("q", p, lower.tail = !upper)
    back <- at("p", x, lower.tail = !upper)
    # R's own quantile is kept only where it is discrete, or where R's tail area confirms it.
    if (law %in% discrete && p >= 1e-10 || isTRUE(abs(back / p - 1) < 1e-9)) emit(paste0("q", law), p, parameters, side, x)
    if (!is.finite(x) || abs(x) > 1e150 || x != 0 && abs(x) < 1e-300) next
    emit(paste0("d", law), x, parameters, "", at("d", x))
    emit(paste0("d", law), x, parameters, "log", at("d", x, log = TRUE))
    emit(paste0("p", law), x, parameters, side, back)
    emit(paste0("p", law), x, parameters, "log", at("p", x, log.p = TRUE))
    emit(paste0("p", law), x, parameters, "upper log", at("p", x, lower.tail = FALSE, log.p = TRUE))
  }
}
