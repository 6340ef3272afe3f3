// Discoveries under Benjamini-Hochberg: draws, tail areas and sorts on long vectors.
set_seed(1);
let discoveries = replicate(1600, || {
    let p = sort(2 * pnorm(-abs(rnorm(5000, rep([3, 0], [500, 4500])))));
    max(0, which(p <= 0.05 * (1..=5000) / 5000) + 1)
});
print(mean(discoveries));
