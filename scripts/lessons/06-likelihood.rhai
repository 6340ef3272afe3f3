// %% [markdown]
// # Likelihood: estimates and their uncertainty
//
// Relatives of probands have been genotyped. Of 8 carriers 6 are affected, and of 10 non-carriers 1 is. With penetrance
// $f$ and phenocopy rate $c$,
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
// covariance of the estimates.

// %%
print(round(values(score(model, best.estimate)), 9));
inverse(information(model, best.estimate))

// %% [markdown]
// ## Wald and profile intervals
//
// Wald's interval, the estimate give or take 1.96 standard errors, takes the log-likelihood for a parabola. Here it
// passes 1. The profile interval keeps every $f$ whose best log-likelihood is within 1.92 of the top.

// %%
let wald = confint(best, "f", #{ method: "wald" });
let by_profile = confint(best, "f");
print("Wald:   ", format(wald, 3).join(" to "));
print("profile:", format(by_profile, 3).join(" to "));
plot(profile(best, "f"));

// %%
plot(profile(best, ["f", "c"]));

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
