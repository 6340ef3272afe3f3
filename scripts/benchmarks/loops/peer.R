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

gibbs <- function() {
  genotypes <- c(rep(0, 110), rep(1, 60), rep(2, 30))
  p <- 0.5; f <- 0.5; total <- 0
  for (sweep in 1:4000) {
    inbred <- 0; copies <- 0; genes <- 0
    for (g in genotypes) {
      same <- if (g == 2) p else 1 - p
      if (g != 1 && runif(1) < f / (f + (1 - f) * same)) {
        inbred <- inbred + 1; copies <- copies + g / 2; genes <- genes + 1
      } else {
        copies <- copies + g; genes <- genes + 2
      }
    }
    p <- rbeta(1, 1 + copies, 1 + genes - copies)
    f <- rbeta(1, 1 + inbred, 1 + length(genotypes) - inbred)
    total <- total + f
  }
  total / 4000
}

viterbi <- function() {
  n <- 100000
  moves <- rbind(c(0.9, 0.09, 0.01), c(0.05, 0.9, 0.05), c(0.01, 0.09, 0.9))
  emits <- rbind(c(0.5, 0.35, 0.15), c(0.05, 0.6, 0.35), c(0.01, 0.04, 0.95))
  score <- log(c(0.25, 0.5, 0.25)); back <- list()
  for (t in 0:(n - 1)) {
    seen <- (t %/% 7 + t^2 %/% 11) %% 3 + 1
    following <- c(0, 0, 0); came <- c(1, 1, 1)
    for (j in 1:3) {
      best <- -Inf
      for (i in 1:3) {
        value <- score[i] + log(moves[i, j])
        if (value > best) { best <- value; came[j] <- i }
      }
      following[j] <- best + log(emits[j, seen])
    }
    score <- following
    back[[t + 1]] <- came
  }
  state <- which.max(score); total <- 0
  for (t in n:1) {
    total <- total + state - 1
    state <- back[[t]][state]
  }
  total / n
}

mating <- function() {
  gamete <- function(parent) {
    allele <- if (runif(1) < 0.5) parent[1] else parent[2]
    if (runif(1) < 0.02) 1 - allele else allele
  }
  size <- 200; heterozygotes <- 0
  people <- rep(list(c(0, 1)), size)
  for (generation in 1:1500) {
    children <- list()
    for (i in 1:size) {
      mother <- people[[ceiling(runif(1) * size)]]
      father <- people[[ceiling(runif(1) * size)]]
      child <- c(gamete(mother), gamete(father))
      if (child[1] != child[2]) heterozygotes <- heterozygotes + 1
      children[[i]] <- child
    }
    people <- children
  }
  heterozygotes / (1500 * size)
}

marker_tests <- function() {
  chi_square <- function(counts) {
    n <- counts[["AA"]] + counts[["Aa"]] + counts[["aa"]]
    p <- (2 * counts[["AA"]] + counts[["Aa"]]) / (2 * n)
    expected <- c(AA = n * p^2, Aa = 2 * n * p * (1 - p), aa = n * (1 - p)^2)
    total <- 0
    for (kind in names(counts)) total <- total + (counts[[kind]] - expected[[kind]])^2 / expected[[kind]]
    total
  }
  kinds <- c("AA", "Aa", "aa", "Aa", "AA"); total <- 0
  for (marker in 0:4999) {
    counts <- c(AA = 0, Aa = 0, aa = 0)
    for (person in 0:299) {
      kind <- kinds[(person * person + (marker * person) %/% 3) %% 11 %% 5 + 1]
      counts[[kind]] <- counts[[kind]] + 1
    }
    total <- total + chi_square(counts)
  }
  total / 5000
}

newton <- function() {
  n <- 400
  x <- 0:(n - 1) %% 3
  y <- as.numeric((0:(n - 1))^2 %% 17 < 5 + 3 * x)
  slope_without <- function(left_out) {
    a <- 0; b <- 0
    for (step in 1:6) {
      u <- c(0, 0); h <- c(0, 0, 0)
      for (i in 1:n) {
        if (i == left_out) next
        p <- 1 / (1 + exp(-(a + b * x[i])))
        w <- p * (1 - p)
        u[1] <- u[1] + y[i] - p
        u[2] <- u[2] + (y[i] - p) * x[i]
        h[1] <- h[1] + w
        h[2] <- h[2] + w * x[i]
        h[3] <- h[3] + w * x[i]^2
      }
      d <- h[1] * h[3] - h[2]^2
      a <- a + (h[3] * u[1] - h[2] * u[2]) / d
      b <- b + (h[1] * u[2] - h[2] * u[1]) / d
    }
    b
  }
  sd(sapply(1:n, slope_without)) * (n - 1) / sqrt(n)
}

coalescent <- function() {
  external_length <- function(n) {
    is_leaf <- rep(TRUE, n); time <- 0; total <- 0; k <- n
    while (k > 1) {
      time <- time + rexp(1, k * (k - 1) / 2)
      i <- ceiling(runif(1) * k)
      j <- ceiling(runif(1) * (k - 1))
      if (j >= i) j <- j + 1
      if (is_leaf[i]) total <- total + time
      if (is_leaf[j]) total <- total + time
      is_leaf[min(i, j)] <- FALSE
      is_leaf[max(i, j)] <- is_leaf[k]
      k <- k - 1
    }
    total
  }
  mean(replicate(20000, external_length(20)))
}

seconds <- system.time(value <- get(commandArgs(trailingOnly = TRUE))())[["elapsed"]]
cat(seconds, format(value, digits = 12), "\n")
