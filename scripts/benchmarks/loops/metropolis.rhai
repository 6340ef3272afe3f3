// The posterior mean of an allele's frequency, from 30 copies in 100.
fn log_posterior(p) { if p <= 0 || p >= 1 { -inf } else { 30 * log(p) + 70 * log(1 - p) } }
let p = 0.5;
let total = 0;
for step in 0..300000 {
    let proposal = p + rnorm(1, 0, 0.1);
    if log(runif(1)) < log_posterior(proposal) - log_posterior(p) { p = proposal; }
    total += p;
}
print(total / 300000);
