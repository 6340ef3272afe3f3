// The default fit, with standard errors, to nuclear families recruited through an affected child.
// As in R's script, the clock starts once the data are ready.
let model = segregation(read_pedigrees("families.csv"), #{
    inheritance: "dominant", locus: "genotype", allele: "A", ascertainment: "complete", frame: "nonfounders",
});
let start = clock();
let best = fit(model);
print(clock() - start, best.estimate.q, best.estimate.f, best.estimate.c, best.loglik, best.se.q);
