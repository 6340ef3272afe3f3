// %% [markdown]
// # Welcome to Punnett
//
// Run a cell with Shift-Enter. Tab completes a name, Shift-Tab describes it, and `help()` lists every function.
// The other notebooks in this folder form a short course, in order.
//
// | Lesson | Subject |
// |---|---|
// | 01 | The language: vectors, functions, tables and plots |
// | 02 | Allele frequencies and Hardy-Weinberg tests |
// | 03 | Gene counting: EM for the ABO blood groups |
// | 04 | Pedigrees, kinship and inbreeding |
// | 05 | Recombinants, LOD scores and map functions |
// | 06 | Likelihood: information, intervals and tests |
// | 07 | Newton's method, scoring, gradients and EM |
// | 08 | Four ways in which EM fails |
// | 09 | Regression, resampling and many tests |
// | 10 | Segregation analysis and ascertainment |
// | 11 | Risks within one family |
// | 12 | Two-point linkage with unknown phase |
// | 13 | Multipoint linkage and a genome scan |
// | 14 | Linkage disequilibrium and haplotypes |
// | 15 | Association at one variant, and checks of variants |
// | 16 | A genome-wide study: checks of people, ancestry and mixed models |
//
// This cell reads a file of simulated families and draws the first.

// %%
let families = read_pedigrees("data/families.csv");
plot(families[0]);

// %% [markdown]
// Blood groups show phenotypes, not genotypes. EM recovers the allele frequencies all the same.

// %%
let abo = abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }, #{ tol: 1e-6 });
abo

// %%
plot(abo);
