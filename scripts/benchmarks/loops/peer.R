# The programs of this folder in R. Usage: Rscript peer.R NAME. Prints the seconds taken and the answer.

haplotype_em <- function() {
  people <- lapply(0:999, function(i) c((i * i) %% 7 %% 3, (i * i + i %/% 3) %% 7 %% 3))
  labels <- matrix(c("ab", "Ab", "aB", "AB"), 2)
  f <- c(AB = 0.25, Ab = 0.25, aB = 0.25, ab = 0.25)
  for (step in 1:500) {
    counts <- c(AB = 0, Ab = 0, aB = 0, ab = 0)
    for (g in people) {
      if (g[1] == 1 && g[2] == 1) {
        w <- f[["AB"]] * f[["ab"]] / (f[["AB"]] * f[["ab"]] + f[["Ab"]] * f[["aB"]])
        counts <- counts + c(w, 1 - w, 1 - w, w)
      } else {
        first <- labels[g[1] %/% 2 + 1, g[2] %/% 2 + 1]
        second <- labels[(g[1] + 1) %/% 2 + 1, (g[2] + 1) %/% 2 + 1]
        counts[[first]] <- counts[[first]] + 1
        counts[[second]] <- counts[[second]] + 1
      }
    }
    f <- counts / 2000
  }
  f[["AB"]]
}

metropolis <- function() {
  log_posterior <- function(p) if (p <= 0 || p >= 1) -Inf else 30 * log(p) + 70 * log(1 - p)
  p <- 0.5
  total <- 0
  for (step in 1:300000) {
    proposal <- p + rnorm(1, 0, 0.1)
    if (log(runif(1)) < log_posterior(proposal) - log_posterior(p)) p <- proposal
    total <- total + p
  }
  total / 300000
}

hmm_forward <- function() {
  moves <- rbind(c(0.7, 0.1, 0.1, 0.1), c(0.2, 0.6, 0.1, 0.1), c(0.1, 0.1, 0.5, 0.3), c(0.1, 0.2, 0.3, 0.4))
  emits <- rbind(c(0.8, 0.1, 0.1), c(0.3, 0.4, 0.3), c(0.1, 0.6, 0.3), c(0.1, 0.1, 0.8))
  alpha <- matrix(0.25, 100001, 4)
  loglik <- 0
  for (t in 1:100000) {
    seen <- t^2 %% 7 %% 3 + 1
    row <- numeric(4)
    scale <- 0
    for (j in 1:4) {
      total <- 0
      for (i in 1:4) total <- total + alpha[t, i] * moves[i, j]
      row[j] <- total * emits[j, seen]
      scale <- scale + row[j]
    }
    for (j in 1:4) alpha[t + 1, j] <- row[j] / scale
    loglik <- loglik + log(scale)
  }
  loglik
}

kinship <- function() {
  father <- c(0, 0, 2:27 %/% 2 * 2 - 1)
  mother <- c(0, 0, 2:27 %/% 2 * 2)
  phi <- function(a, b) {
    if (a < b) return(phi(b, a))
    if (father[a] == 0) return(if (a == b) 0.5 else 0)
    if (a == b) return((1 + phi(father[a], mother[a])) / 2)
    (phi(father[a], b) + phi(mother[a], b)) / 2
  }
  phi(27, 28)
}

permutation <- function() {
  y <- sin((0:199)^2) + rep(c(0.1, 0), each = 100)
  difference <- function(values) {
    total <- 0
    for (i in 1:200) if (i <= 100) total <- total + values[i] else total <- total - values[i]
    abs(total) / 100
  }
  seen <- difference(y)
  extreme <- 0
  for (trial in 1:10000) if (difference(sample(y)) >= seen) extreme <- extreme + 1
  extreme / 10000
}

trace <- function() {
  q <- 0.5
  rows <- list()
  for (generation in 1:300000) {
    fitness <- 1 - 0.001 * q^2
    q <- (q - 0.001 * q^2) / fitness + 1e-6 * (1 - q)
    rows[[generation]] <- list(generation = generation, q = q, fitness = fitness)
  }
  total <- 0
  for (row in rows) total <- total + row$q
  total / length(rows)
}

seconds <- system.time(value <- get(commandArgs(trailingOnly = TRUE))())[["elapsed"]]
cat(seconds, format(value, digits = 12), "\n")
