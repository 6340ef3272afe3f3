// A million gene-counting steps for ABO, written out by hand.
let a = 0.3;
let b = 0.3;
for i in 0..1000000 {
    let o = 1 - a - b;
    let aa = 725 * a^2 / (a^2 + 2 * a * o);
    let bb = 258 * b^2 / (b^2 + 2 * b * o);
    a = (725 + aa + 72) / 4256;
    b = (258 + bb + 72) / 4256;
}
print(a);
