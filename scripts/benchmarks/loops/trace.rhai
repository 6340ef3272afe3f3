// Selection against a recessive allele, with mutation, and a row kept for each generation.
let q = 0.5;
let rows = [];
for generation in 0..300000 {
    let fitness = 1 - 0.001 * q^2;
    q = (q - 0.001 * q^2) / fitness + 1e-6 * (1 - q);
    rows.push(#{ generation: generation, q: q, fitness: fitness });
}
let total = 0;
for row in rows { total += row.q; }
print(total / len(rows));
