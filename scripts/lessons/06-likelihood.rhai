// %% [markdown]
// # Likelihood: estimates and their uncertainty
//
// A likelihood is the probability of the data, read as a function of the parameters. The estimate is where it is highest.
//
// One relative of each proband has been genotyped. The probands were chosen for being affected, so they do not count.
// Of 8 carriers 6 are affected, and of 10 non-carriers 1 is. With penetrance $f$ and phenocopy rate $c$, the log is
// $$\ell(f, c) = 6 \log f + 2 \log(1 - f) + \log c + 9 \log(1 - c).$$
// A model is that formula, with the range and a start for each parameter.

// %%
let model = log_likelihood(#{ f: probability(0.5), c: probability(0.2) }, |p| {
    6 * log(p.f) + 2 * log(1 - p.f) + log(p.c) + 9 * log(1 - p.c)
}, #{ constraints: "f >= c" });
let best = fit(model);
best

// %% [markdown]
// The score, which is the slope, is zero at the maximum. The information is the curvature there, and its inverse is the
// covariance of the estimates. The square roots of its diagonal are the standard errors, here the binomial
// $\sqrt{0.75 \times 0.25 / 8} = 0.1531$ and $\sqrt{0.1 \times 0.9 / 10} = 0.09487$. The covariance of $f$ with $c$ is 0
// only because each has its own people.

// %%
print(round(values(score(model, best.estimate)), 9));
inverse(information(model, best.estimate))

// %% [markdown]
// ## Wald and profile intervals
//
// Wald's interval, the estimate give or take 1.96 standard errors, takes the log-likelihood for a parabola. Here it
// passes 1. The profile interval keeps every $f$ whose best log-likelihood is within 1.92 of the top, which is
// half of the chi-square's 95% point, 3.84.

// %%
let wald = confint(best, "f", #{ method: "wald" });
let by_profile = confint(best, "f");
print("Wald:   ", format(wald, 3).join(" to "));
print("profile:", format(by_profile, 3).join(" to "));
plot(profile(best, "f"));

// %%
plot(profile(best, ["f", "c"]));

// %% [markdown]
// Both intervals rest on large samples. With 8 carriers we can list every outcome, and add up the chances of those whose
// interval holds a true $f$ of 0.75. Neither covers it 95% of the time. The exact binomial interval does, by being wider.

// %%
fn coverage(interval) {
    let holds = map(map(0..=8, interval), |ends| ends[0] <= 0.75 && 0.75 <= ends[1]);
    round(sum(dbinom(0..=8, 8, 0.75)[holds]), 3)
}

let fits = map(0..=8, |k| fit(log_likelihood(#{ f: probability(0.5) }, |p| dbinom(k, 8, p.f, #{ log: true }))));
#{
    wald: coverage(|k| proportion_interval(k, 8, #{ method: "wald" })),
    profile: coverage(|k| confint(fits[k], "f")),
    exact: coverage(|k| proportion_interval(k, 8, #{ method: "exact" })),
}

// %% [markdown]
// ## Three tests of one hypothesis
//
// Is $f$ a half? The likelihood ratio compares heights, the score test looks at the slope under the null, and Wald's
// test at the distance from it. They agree in large samples only.

// %%
let half = fit(model, #{ fixed: #{ f: 0.5 } });
map(#{ ratio: lrt(half, best), score: score_test(half), wald: wald_test(best, #{ f: 0.5 }) }, |test| test.p_value)

// %% [markdown]
// ## Functions of the parameters
//
// The estimate of a function is that function of the estimates. The delta method gives its standard error.

// %%
delta_method(best, |p| #{ risk_difference: p.f - p.c, log_relative_risk: log(p.f / p.c) })

// %% [markdown]
// ## On the boundary
//
// Had no non-carrier been affected, the estimate of $c$ would be 0 exactly. It has no standard error, but it still has a
// profile interval.

// %%
let none = fit(log_likelihood(#{ c: probability(0.2) }, |p| dbinom(0, 10, p.c, #{ log: true })));
show(none);
confint(none, "c")
