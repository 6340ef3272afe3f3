// An association scan of one chromosome, or of several.
let cohort = "cohort";
let chromosome = 1..=22;
let out = "scan.csv";

let genotypes = subset(read_plink(cohort), #{ chromosome: chromosome });
let scan = association(genotypes, read_table(cohort + ".csv"), "trait ~ 1", #{ family: "gaussian" });
write_csv(scan.table, out);
