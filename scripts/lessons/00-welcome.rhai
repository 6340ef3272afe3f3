// %% [markdown]
// # Welcome to Punnett
//
// Run a cell with Shift-Enter. Tab completes a name, Shift-Tab describes it, and `help()` lists every function.
// The other notebooks in this folder form a short course, in order.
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
