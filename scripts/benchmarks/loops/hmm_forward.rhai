// The log-likelihood of a hidden Markov model, by the scaled forward pass.
let moves = [[0.7, 0.1, 0.1, 0.1], [0.2, 0.6, 0.1, 0.1], [0.1, 0.1, 0.5, 0.3], [0.1, 0.2, 0.3, 0.4]];
let emits = [[0.8, 0.1, 0.1], [0.3, 0.4, 0.3], [0.1, 0.6, 0.3], [0.1, 0.1, 0.8]];
let alpha = [[0.25, 0.25, 0.25, 0.25]];
let loglik = 0;
for t in 1..=100000 {
    let seen = t * t % 7 % 3;
    let row = [0.0, 0.0, 0.0, 0.0];
    let scale = 0;
    for j in 0..4 {
        let total = 0;
        for i in 0..4 { total += alpha[t - 1][i] * moves[i][j]; }
        row[j] = total * emits[j][seen];
        scale += row[j];
    }
    for j in 0..4 { row[j] /= scale; }
    alpha.push(row);
    loglik += log(scale);
}
print(loglik);
