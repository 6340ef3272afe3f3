// The mean length of the external branches in a genealogy of 20 genes, which is 2.
fn external_length(n) {
    let is_leaf = [];
    for i in 0..n { is_leaf.push(true); }
    let time = 0;
    let total = 0;
    let k = n;
    while k > 1 {
        time += rexp(1, k * (k - 1) / 2);
        let i = floor(runif(1)[0] * k);
        let j = floor(runif(1)[0] * (k - 1));
        if j >= i { j += 1; }
        if is_leaf[i] { total += time; }
        if is_leaf[j] { total += time; }
        is_leaf[min(i, j)] = false;
        is_leaf[max(i, j)] = is_leaf[k - 1];
        k -= 1;
    }
    total
}
print(mean(replicate(20000, || external_length(20))));
