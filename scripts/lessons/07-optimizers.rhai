// %% [markdown]
// # Four ways up one hill
//
// The ABO log-likelihood is $\sum_k n_k \log \pi_k$ over the four blood groups. Given `counts`, the function returns
// each group's log probability.

// %%
let counts = #{ A: 725, AB: 72, B: 258, O: 1073 };
let model = log_likelihood(#{ p: simplex(#{ A: 1, B: 1, O: 1 }) }, |theta| {
    let p = theta.p;
    log([p.A^2 + 2 * p.A * p.O, 2 * p.A * p.B, p.B^2 + 2 * p.B * p.O, p.O^2])
}, #{ counts: counts });

// %% [markdown]
// With score $U$, observed information $I$ and its expectation $\mathcal{I}$, the steps are
// $$\text{Newton: } I^{-1} U, \qquad \text{scoring: } \mathcal{I}^{-1} U, \qquad \text{gradient: } t \, U.$$
// EM needs no derivatives. Its E step fills in the hidden homozygotes, and its M step counts genes.

// %%
fn e_step(theta) {
    let p = theta.p;
    #{ AA: counts.A * p.A / (p.A + 2 * p.O), BB: counts.B * p.B / (p.B + 2 * p.O) }
}

fn m_step(hidden) {
    let genes = 2 * sum(values(counts));
    let a = (counts.A + hidden.AA + counts.AB) / genes;
    let b = (counts.B + hidden.BB + counts.AB) / genes;
    #{ p: [a, b, 1 - a - b] }
}

fn race(shares) {
    let start = #{ p: shares };
    #{
        EM: em(model, e_step, m_step, #{ start: start }),
        Newton: fit(model, #{ method: "newton", start: start }),
        scoring: fit(model, #{ method: "scoring", start: start }),
        gradient: fit(model, #{ method: "gradient", start: start }),
    }
}

let races = #{ equal: race([1, 1, 1] / 3), rare: race([0.02, 0.02, 0.96]), poor: race([0.01, 0.98, 0.01]) };
table(values(map(races, |fits, start| #{ start: start } + map(fits, |result| result.iterations))))

// %% [markdown]
// All twelve runs end at the same point. Newton's method is slow to leave a corner, but then doubles its correct digits
// with each step, so its gap plunges. EM's and the gradient's fall along straight lines.

// %%
for start in keys(races) {
    panels(plot_paths(races[start], #{ title: `From the ${start} start` }), plot_gaps(races[start]));
}

// %% [markdown]
// ## A fixed step is brittle
//
// Too short a step crawls, and too long a one bounces. A run that has not reached the top gives no estimate.

// %%
let rates = map(#{ short: 5e-6, good: 3e-5, long: 8.5e-5 }, |rate| {
    fit(model, #{ method: "gradient", step: "fixed", rate: rate, max_iterations: 40 })
});
show(rates.long);
plot_gaps(rates)

// %% [markdown]
// ## Stochastic gradients
//
// SGD looks at a few people at a time. An iteration is one pass over them all, and the steps shrink with each pass.

// %%
set_seed(1);
let noisy = fit(model, #{ method: "sgd", batch: 16, rate: 0.01, max_iterations: 60 });
show(noisy);
plot(noisy);
