// Stands in for a real study's files.
let cohort = "cohort";

set_seed(1);
let genotypes = simulate_genotypes(500, 2200, #{ chromosome: 1..=22, missing: 0.01 });
write_plink(genotypes, cohort);
write_csv(simulate_trait(genotypes, #{ effects: #{ rs700: 0.6 } }), cohort + ".csv");
