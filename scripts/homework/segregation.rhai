// %% [markdown]
// # Segregation under ascertainment
//
// A clinic has enrolled every family in its region with **at least one affected child**. The disease is thought to be
// dominant, with allele frequency $q$, penetrance $f$ and phenocopy rate $c$.

// %%
assignment(#{ personal: true, seed: 1971 });

// %%
let design = #{ inheritance: "dominant", ascertainment: "complete", frame: "nonfounders" };
let families = simulate(segregation(annotate(nuclear(4), #{ affected: true }), design), #{ q: 0.04, f: 0.75, c: 0.02 }, 250);
hand_out("families");

// %% [markdown]
// ## 1. The chance of being seen
//
// Write `p_selected(p, sibs)`: the chance that a family is enrolled, if each of so many sibs is affected with chance `p`.

// %%
fn p_selected(p, sibs) { 1 - (1 - p)^sibs }

question("p_selected", #{
    inputs: || [round(runif(1, 0.05, 0.6)[0], 2), 2 + sample(5, 1)[0]],
    visible: #{ "an only child is seen just when affected": |f| abs(f(0.3, 1) - 0.3) < 1e-9 },
    mistakes: [#{ answer: |p, sibs| p * sibs, message: "That is the number expected to be affected, which can pass 1." }],
});

// %% [markdown]
// ## 2. The fit
//
// Fit the model, allowing for how the families were found. Give the `estimate` as a map of `q`, `f` and `c`.

// %%
let model = segregation(families, #{ inheritance: "dominant", ascertainment: "complete", frame: "nonfounders" });
let best = fit(model);
let estimate = best.estimate;

question("estimate", #{
    points: 4, loglik: |p| model.at(p), tolerance: 0.01,
    hints: ["See `help(segregation)`.", "Only the children could have brought a family in: that is the `frame`."],
    mistakes: [#{
        answer: fit(segregation(families, #{ inheritance: "dominant", ascertainment: "none" })).estimate, credit: 0.25,
        message: "This likelihood has no denominator for ascertainment, so the allele looks far too common.",
    }],
});

// %% [markdown]
// ## 3. How common is the disease?
//
// From your estimate, give the `prevalence` in the population.

// %%
let carriers = 1 - (1 - estimate.q)^2;
let prevalence = carriers * estimate.f + (1 - carriers) * estimate.c;

question("prevalence", #{
    points: 2, relative: 0.005, follows: "estimate",
    mistakes: [#{
        answer: estimate.q * estimate.f + (1 - estimate.q) * estimate.c, credit: 0.5,
        message: "q is the share of genes. Nearly twice that share of people carry one.",
    }],
});

// %% [markdown]
// ## 4. An interval
//
// Give the 95% profile-likelihood `interval` for the penetrance.

// %%
let interval = confint(best, "f");

question("interval", #{ points: 2, tolerance: 0.002, visible: #{ "it is two rising numbers, within 0 to 1": |x| 0 <= x[0] && x[0] < x[1] && x[1] <= 1 } });

// %% [markdown]
// ## 5. In words
//
// A colleague plans to study affected people only, with no relatives. What could that tell them of $q$ and $f$?

// %%
let affected_only = #"Nothing from the phenotypes, which are the same in everyone by design. With genotypes, the share of
carriers is about $2qf / (2qf + c)$: one number, from which $q$, $f$ and $c$ cannot be had apart."#;

question("affected_only", #{ rubric: #{ "selection removes the information in the phenotypes": 1, "only a combination is identified": 2 } });
