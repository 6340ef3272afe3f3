// %% [markdown]
// # Linkage disequilibrium and haplotypes
//
// Alleles at two loci are in disequilibrium when they travel together more, or less, often than chance would have them:
// $D = p_{AB} - p_A p_B$. Scaled by its largest possible size that is $D'$, and as a correlation it is $r$.

// %%
let known = ld(#{ AB: 2655, Ab: 801, aB: 170, ab: 1382 });
known

// %% [markdown]
// ## Without phase
//
// Genotypes hide the haplotypes of just one kind of person: a double heterozygote is AB/ab or Ab/aB. EM shares those
// people between the two by the current frequencies, and counts again. Rows are AA, Aa, aa, and columns BB, Bb, bb.

// %%
let n = [[143, 35, 3], [17, 5, 0], [2, 0, 0]];
let certain = [
    2 * n[0][0] + n[0][1] + n[1][0], 2 * n[0][2] + n[0][1] + n[1][2],
    2 * n[2][0] + n[2][1] + n[1][0], 2 * n[2][2] + n[2][1] + n[1][2],
];
let p = rep(0.25, 4);                                // AB, Ab, aB, ab
for step in 0..100 {
    let cis = p[0] * p[3] / (p[0] * p[3] + p[1] * p[2]);
    let counts = certain + n[1][1] * [cis, 1 - cis, 1 - cis, cis];
    p = counts / sum(counts);
}
p

// %%
let unphased = ld(n);
show(unphased);
plot(unphased);

// %% [markdown]
// A haplotype that no one is sure to carry is often estimated as 0. Then $|D'| = 1$, however little the data say, while
// $r^2$ stays small.

// %%
let rare = ld([[90, 8, 0], [2, 0, 0], [0, 0, 0]]);
[rare.d_prime, rare.r2]

// %% [markdown]
// ## Along a chromosome
//
// In simulated people the true phase is known, so we can see how well EM does without it.

// %%
set_seed(14);
let people = simulate_genotypes(500, 400, #{ chromosomes: 1, spacing_kb: 5, ld_kb: 60 });
let snps = ["rs1", "rs2", "rs3", "rs4"];
let estimated = haplotype_em(people, snps);
join(estimated.table, rename(count_haplotypes(people, snps), #{ frequency: "truth" }), "haplotype")

// %%
heat_map(ld_matrix(people, 0..40), #{ title: "r² between 40 neighbours" });
plot(ld_decay(people));

// %% [markdown]
// ## Why it matters
//
// A tag with $r^2 = 0.5$ needs twice the people that the causal variant would.

// %%
let sizes = seq(500, 20000, 500);
let curves = [1, 0.5, 0.2].map(|r2| line_plot(sizes, tag_power(sizes, 0.01, #{ r2: r2 }), #{ label: `r² = ${r2}` }));
plot(overlay(curves), #{ x_label: "people", y_label: "power at 5e-8" });

// %% [markdown]
// The haplotypes of its neighbours can stand in for a variant that was not typed.

// %%
let traits = simulate_trait(people, #{ effects: #{ rs3: 0.6 } });
haplotype_test(people, ["rs1", "rs2", "rs4"], traits, "trait ~ 1", #{ family: "gaussian" })
