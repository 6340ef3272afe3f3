// The power of 40 phase-known meioses to reach a LOD of 3, when theta is 0.2.
let seed = 1;
let first = 0;
let end = 1000;
let out = "power.csv";

// Each replicate has a stream of its own, so its draws do not depend on which job runs it.
let rows = map(first..end, |replicate| {
    set_seed(seed, #{ stream: replicate });
    let recombinants = rbinom(1, 40, 0.2)[0];
    let link = lod_counts(recombinants, 40 - recombinants);
    #{ replicate: replicate, theta: link.theta, lod: link.lod, found: link.lod >= 3 }
});
write_csv(table(rows), out);
