// %% [markdown]
// # Regression, resampling and many tests
//
// A simulated study, in which each copy of an allele multiplies the odds of disease by $e^{0.4}$.

// %%
set_seed(3);
let n = 1500;
let people = table(#{ genotype: rbinom(n, 2, 0.3), age: round(rnorm(n, 50, 10)), sex: sample(["F", "M"], n, #{ replace: true }) });
people.case = rbinom(n, 1, logistic(-3 + 0.4 * people.genotype + 0.04 * people.age));

let counts = cross_table(people.case, people.genotype);
show(counts);
chisq_test(counts)

// %% [markdown]
// Logistic regression adjusts for age and sex. Treating the genotype as a factor frees the heterozygote from lying
// midway, and the likelihood ratio tests whether that is needed.

// %%
let binomial = #{ family: "binomial" };
let additive = glm(people, "case ~ genotype + age + sex", binomial);
show(additive);
print("odds ratio:", format(exp(confint(additive, "genotype")), 2).join(" to "));
compare(#{
    none: glm(people, "case ~ age + sex", binomial),
    additive: additive,
    genotypic: glm(people, "case ~ factor(genotype) + age + sex", binomial),
})

// %%
let grid = combinations(#{ genotype: 0..=2, age: 25..=75, sex: "F" });
line_plot(grid.age, predict(additive, grid), #{ group: paste(grid.genotype, "copies"), x_label: "age", y_label: "risk" })

// %% [markdown]
// The bootstrap gets a standard error from the data alone, by refitting to resampled rows.

// %%
let resampled = bootstrap(people, |rows| glm(rows, "case ~ genotype + age + sex", binomial).estimate.genotype, 400);
print("bootstrap:", format(resampled.se, 4), " model:", format(additive.se.genotype, 4));
plot(resampled);

// %% [markdown]
// ## Many tests
//
// Of 5000 variants, 500 have an effect. Bonferroni's rule guards against any false discovery. Benjamini and Hochberg's
// keeps their expected share to 5%, and finds far more.

// %%
let is_real = rep([true, false], [500, 4500]);
let p = 2 * pnorm(-abs(rnorm(5000, 3 * is_real)));
table(map(["bonferroni", "bh"], |method| {
    let found = p_adjust(p, method) < 0.05;
    #{ method: method, discoveries: sum(found), false_share: mean(!is_real[found]) }
}))
