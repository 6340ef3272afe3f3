// Hardy-Weinberg chi-squares of many markers, from genotypes as text, counted in a map.
let kinds = ["AA", "Aa", "aa", "Aa", "AA"];
fn chi_square(counts) {
    let n = counts.AA + counts.Aa + counts.aa;
    let p = (2 * counts.AA + counts.Aa) / (2 * n);
    let expected = #{ AA: n * p^2, Aa: 2 * n * p * (1 - p), aa: n * (1 - p)^2 };
    let total = 0;
    for kind in counts { total += (counts[kind] - expected[kind])^2 / expected[kind]; }
    total
}
let total = 0;
for marker in 0..5000 {
    let counts = #{ AA: 0, Aa: 0, aa: 0 };
    for person in 0..300 { counts[kinds[(person * person + marker * person div 3) % 11 % 5]] += 1; }
    total += chi_square(counts);
}
print(total / 5000);
