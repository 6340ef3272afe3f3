// A Gibbs sampler for an allele's frequency and the inbreeding coefficient.
let genotypes = concat(rep(0, 110), rep(1, 60), rep(2, 30));
let p = 0.5;
let f = 0.5;
let total = 0;
for sweep in 0..4000 {
    let inbred = 0;
    let copies = 0;
    let genes = 0;
    for g in genotypes {
        let same = if g == 2 { p } else { 1 - p };
        if g != 1 && runif(1) < f / (f + (1 - f) * same) {
            inbred += 1;
            copies += g / 2;
            genes += 1;
        } else {
            copies += g;
            genes += 2;
        }
    }
    p = rbeta(1, 1 + copies, 1 + genes - copies);
    f = rbeta(1, 1 + inbred, 1 + len(genotypes) - inbred);
    total += f;
}
print(total / 4000);
