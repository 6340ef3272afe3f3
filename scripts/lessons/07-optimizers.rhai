// %% [markdown]
// # Four ways up one hill
//
// Most maxima have no formula, so we climb to them. Newton's method replaces the score $U$ by its tangent, the first two
// terms of its Taylor series, and moves to where that is 0: $\theta \leftarrow \theta + U / I$, with information $I$.
// We try it on 12 recombinants in 40, whose answer is 0.3. Close to the top, each step about squares the error.

// %%
let meioses = lod_counts(12, 28).model;
let path = [0.15];
for step in 1..=5 {
    let here = #{ theta: last(path) };
    path.push(here.theta + score(meioses, here).theta / information(meioses, here)[0][0]);
}
table(#{ step: 0..=5, theta: path, error: 0.3 - path })

// %% [markdown]
// Far from the top a full step can go downhill or out of range, so `fit` shortens it until it climbs, which is called a
// line search. Where the curvature has the wrong sign, Fisher's scoring still has a way up. A gradient step needs no
// matrix at all, which matters with thousands of parameters.
//
// The ABO log-likelihood is $\sum_k n_k \log \pi_k$ over the four blood groups. Given `counts`, the function returns
// each group's log probability. `simplex` keeps the frequencies positive, with a sum of 1.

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
// ## Why EM climbs
//
// With data $y$ and hidden $z$, $\log p(y \mid \theta) = \log p(y, z \mid \theta) - \log p(z \mid y, \theta)$. Average both
// terms over $z$, given $y$ and the current estimate. The first becomes $Q(\theta)$, which the M step maximizes. By
// Jensen's inequality the second can only fall as $\theta$ moves, so the log-likelihood gains at least as much as $Q$.
//
// EM is slow when much is hidden, as when group O is rare. `accelerate` uses SQUAREM, which extrapolates from any pair of
// steps.

// %%
let little_o = #{ A: 900, AB: 40, B: 20, O: 1 };
#{ plain: abo_em(little_o).iterations, accelerated: abo_em(little_o, #{ accelerate: true }).iterations }

// %% [markdown]
// Two other cures rework the steps. Let each measurement be a genetic value of variance $v$ plus noise of variance 1.
// EM creeps when $v$ is small. PX-EM also fits a slope on the hidden values, and folds it back into $v$. ECME gives a
// parameter the maximum of the observed log-likelihood itself, which here leaves nothing for EM to do.

// %%
let y = [-1.6, -0.9, -0.3, 0.4, 1.1, 1.5];
fn loglik(v) { sum(dnorm(y, 0, sqrt(1 + v), #{ log: true })) }
fn genetic_values(p) {
    let share = p.v / (1 + p.v);
    #{ with_y: mean(share * y^2), squared: mean((share * y)^2) + share }
}
let cures = map(#{
    EM: |hidden| #{ v: hidden.squared },
    PX_EM: |hidden| #{ v: hidden.squared * (hidden.with_y / hidden.squared)^2 },
    ECME: |hidden| #{ v: maximize(loglik, 0, 5).x },
}, |m_step| em(#{ v: 1 }, genetic_values, m_step));
table(values(map(cures, |run, name| #{ method: name, v: run.estimate.v, iterations: run.iterations })))

// %% [markdown]
// ## A trust region
//
// A line search keeps Newton's direction and shortens the step. A trust region limits the step first, and bends it
// towards the gradient until it fits. The limit grows while the steps gain what they promise. The two differ most where the
// curvature is wrong, as it is far from the data under a heavy-tailed law.

// %%
let heavy = log_likelihood(#{ centre: real(4), spread: positive(0.5) }, |p| dt((y - p.centre) / p.spread, 1, #{ log: true }) - log(p.spread));
plot_paths(#{ "line search": fit(heavy, #{ method: "newton" }), "trust region": fit(heavy, #{ method: "trust_region" }) })

// %% [markdown]
// ## A fixed step is brittle
//
// Too short a step crawls, and too long a one bounces. A run that has not reached the top gives no estimate.
// Backtracking, the default, finds its own length at each step.

// %%
let rates = map(#{ short: 5e-6, good: 3e-5, long: 8.5e-5 }, |rate| {
    fit(model, #{ method: "gradient", step: "fixed", rate: rate, max_iterations: 40 })
});
show(rates.long);
plot_gaps(rates + #{ backtracking: races.equal.gradient })

// %% [markdown]
// ## Stochastic gradients
//
// SGD looks at a few people at a time. An iteration is one pass over them all, and the steps shrink with each pass.

// %%
set_seed(1);
let noisy = fit(model, #{ method: "sgd", batch: 16, rate: 0.01, max_iterations: 60 });
show(noisy);
plot(noisy);
