// Logistic regression on a genotype by Newton's method, with the jackknife's standard error.
let n = 400;
let x = [];
let y = [];
for i in 0..n {
    x.push(i % 3);
    y.push(if (i * i) % 17 < 5 + 3 * (i % 3) { 1 } else { 0 });
}
fn slope_without(left_out) {
    let a = 0;
    let b = 0;
    for step in 0..6 {
        let u = [0, 0];
        let h = [0, 0, 0];
        for i in 0..n {
            if i == left_out { continue; }
            let p = 1 / (1 + exp(-(a + b * x[i])));
            let w = p * (1 - p);
            u[0] += y[i] - p;
            u[1] += (y[i] - p) * x[i];
            h[0] += w;
            h[1] += w * x[i];
            h[2] += w * x[i]^2;
        }
        let d = h[0] * h[2] - h[1]^2;
        a += (h[2] * u[0] - h[1] * u[1]) / d;
        b += (h[0] * u[1] - h[1] * u[0]) / d;
    }
    b
}
let slopes = map(0..n, slope_without);
print(sd(slopes) * (n - 1) / sqrt(n));
