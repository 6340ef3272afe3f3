// A user's own log-likelihood, vectorised, fitted from one start with standard errors.
set_seed(1);
let y = rnorm(20000, [0, 1.5, 3][rbinom(20000, 2, 0.3)]);
let model = log_likelihood(#{ q: probability(logistic(-0.5)), base: -0.2, effect: 1, s: positive(1) }, |p| {
    sum(log((1 - p.q)^2 * dnorm(y, p.base, p.s) + 2 * p.q * (1 - p.q) * dnorm(y, p.base + p.effect, p.s) +
        p.q^2 * dnorm(y, p.base + 2 * p.effect, p.s)))
});
print(fit(model, #{ starts: 1 }).estimate.q);
