// %% [markdown]
// # Allele frequencies and Hardy-Weinberg proportions
//
// When every genotype can be seen, a frequency is a count over $2n$ gene copies:
// $$\hat p = \frac{2 n_{MM} + n_{MN}}{2n}, \qquad \mathrm{SE} = \sqrt{\frac{\hat p (1 - \hat p)}{2n}}.$$

// %%
let mn = allele_table(#{ "M/M": 298, "M/N": 489, "N/N": 213 });
mn

// %% [markdown]
// Random mating gives the genotypes the shares $p^2$, $2pq$ and $q^2$. Pearson's test compares the counts with them,
// on one degree of freedom: three classes, less one for the total and one for $\hat p$.

// %%
let p = mn.frequency.M;
let expected = mn.n * [p^2, 2 * p * (1 - p), (1 - p)^2];
let by_hand = sum(([298, 489, 213] - expected)^2 / expected);

let pearson = hwe_test(mn, #{ method: "chisq" });
let ratio = hwe_test(mn, #{ method: "lrt" });
let exact = hwe_test(mn, #{ method: "exact" });
table(#{
    test: ["by hand", "chi-square", "likelihood ratio", "exact", "mid-p"],
    statistic: [by_hand, pearson.statistic, ratio.statistic, NA, NA],
    p_value: [pchisq(by_hand, 1, #{ upper: true }), pearson.p_value, ratio.p_value, exact.p_value, exact.mid_p],
})

// %%
plot(exact);

// %% [markdown]
// ## Rare alleles need the exact test
//
// One rare homozygote is enough to make the chi-square's p-value small. The exact test conditions on the allele counts.

// %%
let rare = #{ "A/A": 981, "A/a": 18, "a/a": 1 };
#{ chi_square: hwe_test(rare, #{ method: "chisq" }).p_value, exact: hwe_test(rare).p_value }

// %% [markdown]
// ## The X chromosome
//
// Men carry one copy. Equilibrium also asks that the sexes have the same frequency, so there are two degrees of
// freedom. These counts are an example of the R package HardyWeinberg.

// %%
let x_linked = allele_table(#{ "A/A": 230, "A/B": 314, "B/B": 107 }, #{ males: #{ A: 399, B: 205 } });
let x_pearson = hwe_test(x_linked, #{ method: "chisq" });
let x_exact = hwe_test(x_linked);
show(x_pearson);
x_exact.p_value
