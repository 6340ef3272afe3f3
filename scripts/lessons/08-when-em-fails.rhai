// %% [markdown]
// # Four ways in which EM fails
//
// EM never goes downhill. That does not make the place where it stops the right answer.
//
// ## 1. A ridge
//
// Among unrelated people, 90 in 1000 are affected. A share $s$ are carriers, with penetrance $f$, and no one else is
// affected. The data fix only the product $sf$, so each start ends somewhere else along $sf = 0.09$.

// %%
let ridge = log_likelihood(#{ s: probability(0.5), f: probability(0.5) }, |p| dbinom(90, 1000, p.s * p.f, #{ log: true }));
let carriers = |p| 90 + 910 * p.s * (1 - p.f) / (1 - p.s * p.f);
let on_ridge = map([[0.9, 0.3], [0.5, 0.5], [0.3, 0.9]], |start| {
    em(ridge, carriers, |n| #{ s: n / 1000, f: 90 / n }, #{ start: #{ s: start[0], f: start[1] } })
});
show(on_ridge[0]);
plot_paths(on_ridge)

// %% [markdown]
// A profile gives the ridge away. Every $s$ from 0.09 up fits equally well.

// %%
let along = profile(on_ridge[0], "s", #{ values: seq(0.06, 0.5, 0.005) }).table;
line_plot(along.s, along.loglik, #{ x_label: "s", y_label: "profile log-likelihood" })

// %% [markdown]
// ## 2. A local maximum
//
// A trait comes from two classes, a quarter and three quarters of people, with unit variance. EM keeps whichever way
// round the start puts the two means. The default `fit` tries several starts, and says that they disagree.

// %%
set_seed(2);
let y = rnorm(200, rep([0, 3], [50, 150]));
fn parts(p) { [0.25 * dnorm(y, p.a), 0.75 * dnorm(y, p.b)] }
let mixture = log_likelihood(#{ a: real(4), b: real(1) }, |p| log(parts(p)[0] + parts(p)[1]));
let membership = |p| parts(p)[0] / (parts(p)[0] + parts(p)[1]);
let means = |w| #{ a: sum(w * y) / sum(w), b: sum((1 - w) * y) / sum(1 - w) };

let trapped = em(mixture, membership, means);
let freed = em(mixture, membership, means, #{ start: #{ a: -1, b: 1 } });
let searched = fit(mixture);
show(searched);
plot_paths(#{ trapped: trapped, freed: freed })

// %% [markdown]
// ## 3. Collapse onto a boundary
//
// Let the small class have its own standard deviation, and start it at the largest observation. It shrinks onto that
// one point, and the likelihood grows without limit.

// %%
fn spiky(p) { [p.w * dnorm(y, p.mean, p.sd), (1 - p.w) * dnorm(y, mean(y), sd(y))] }
let collapsed = em(#{ w: 0.05, mean: max(y), sd: 0.03 }, |p| spiky(p)[0] / (spiky(p)[0] + spiky(p)[1]), |w| {
    let centre = sum(w * y) / sum(w);
    #{ w: mean(w), mean: centre, sd: sqrt(sum(w * (y - centre)^2) / sum(w)) }
}, #{ loglik: |p| sum(log(spiky(p)[0] + spiky(p)[1])) });
show(collapsed);
collapsed.trace

// %% [markdown]
// A weight, or an allele frequency, can stick at a boundary too. A class that starts with a weight of 0 is given no one by
// the E step, so EM stops at once, however common the class is.

// %%
fn weighted(p) { [p.w * dnorm(y, 0), (1 - p.w) * dnorm(y, 3)] }
let share = |p| weighted(p)[0] / (weighted(p)[0] + weighted(p)[1]);
map(#{ stuck: 0, free: 0.001 }, |start| em(#{ w: start }, share, |w| #{ w: mean(w) }).estimate.w)

// %% [markdown]
// ## 4. The wrong model
//
// Pool two populations, one rich in A and the other in B. Each is in Hardy-Weinberg proportions, but the pool is not.
// Gene counting converges as smoothly as ever, to frequencies that are not the pool's 0.25, 0.25 and 0.5. Only the
// goodness of fit gives it away.

// %%
fn groups(a, b, o) { 2000 * [a^2 + 2 * a * o, 2 * a * b, b^2 + 2 * b * o, o^2] }
let pooled = abo_em(to_map(["A", "AB", "B", "O"], round(groups(0.48, 0.02, 0.5) + groups(0.02, 0.48, 0.5))));
show(pooled);
plot(pooled, #{ kind: "counts" });
