// The likeliest path of a sib pair's IBD states, and its mean.
let n = 100000;
let moves = [[0.9, 0.09, 0.01], [0.05, 0.9, 0.05], [0.01, 0.09, 0.9]];
let emits = [[0.5, 0.35, 0.15], [0.05, 0.6, 0.35], [0.01, 0.04, 0.95]];
let score = [log(0.25), log(0.5), log(0.25)];
let back = [];
for t in 0..n {
    let seen = (t div 7 + t * t div 11) % 3;
    let next = [0, 0, 0];
    let came = [0, 0, 0];
    for j in 0..3 {
        let best = -inf;
        for i in 0..3 {
            let value = score[i] + log(moves[i][j]);
            if value > best { best = value; came[j] = i; }
        }
        next[j] = best + log(emits[j][seen]);
    }
    score = next;
    back.push(came);
}
let state = which_max(score);
let total = 0;
for t in 0..n {
    total += state;
    state = back[n - 1 - t][state];
}
print(total / n);
