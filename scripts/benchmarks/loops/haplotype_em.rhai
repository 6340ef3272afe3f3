// Two-SNP haplotype frequencies, with a loop over people and the counts in a map.
let people = [];
for i in 0..1000 { people.push([(i * i) % 7 % 3, (i * i + i div 3) % 7 % 3]); }
let names = [["ab", "aB"], ["Ab", "AB"]];
let f = #{ AB: 0.25, Ab: 0.25, aB: 0.25, ab: 0.25 };
for step in 0..500 {
    let counts = #{ AB: 0.0, Ab: 0.0, aB: 0.0, ab: 0.0 };
    for g in people {
        if g[0] == 1 && g[1] == 1 {
            let w = f.AB * f.ab / (f.AB * f.ab + f.Ab * f.aB);
            counts.AB += w;
            counts.ab += w;
            counts.Ab += 1 - w;
            counts.aB += 1 - w;
        } else {
            counts[names[g[0] div 2][g[1] div 2]] += 1;
            counts[names[(g[0] + 1) div 2][(g[1] + 1) div 2]] += 1;
        }
    }
    for name in counts { f[name] = counts[name] / 2000; }
}
print(f.AB);
