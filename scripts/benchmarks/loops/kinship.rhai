// Kinship by recursion, after generations of mating between brother and sister.
let father = [-1, -1];
let mother = [-1, -1];
for i in 2..28 {
    father.push(i div 2 * 2 - 2);
    mother.push(i div 2 * 2 - 1);
}
fn phi(a, b) {
    if a < b { return phi(b, a); }
    if father[a] < 0 { return if a == b { 0.5 } else { 0 }; }
    if a == b { return (1 + phi(father[a], mother[a])) / 2; }
    (phi(father[a], b) + phi(mother[a], b)) / 2
}
print(phi(26, 27));
