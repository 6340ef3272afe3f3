set_seed(8878);
to_json([
    runif(2), rnorm(2), rchisq(2, 3), rt(2, 4), rf(2, 3, 9), rbinom(4, 2, 0.3), rbinom(2, 200, 0.25), rpois(2, 3),
    rpois(2, 500), rbeta(2, 0.5, 2), rgamma(2, 0.3), rexp(2), rlogis(2), rhyper(2, 10, 20, 8), rhyper(2, 900, 2000, 700),
    sample(6), sample(1000, 3), sample(5, 3, #{ replace: true }), sample(4, 2, #{ weights: [1, 2, 3, 4] }),
    sample(4, 3, #{ weights: [1, 2, 3, 4], replace: true }), multinomial(50, [1, 2, 3]),
    sum(sort(rnorm(200000)) * 2), replicate(2, || runif(1)),
])
