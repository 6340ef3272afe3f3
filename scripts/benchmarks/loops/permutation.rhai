// A permutation test of a difference in means.
let y = [];
for i in 0..200 { y.push(sin(i * i) + if i < 100 { 0.1 } else { 0 }); }
fn difference(values) {
    let total = 0;
    for i in 0..200 {
        if i < 100 { total += values[i]; } else { total -= values[i]; }
    }
    abs(total) / 100
}
let seen = difference(y);
let extreme = 0;
for trial in 0..10000 {
    if difference(sample(y)) >= seen { extreme += 1; }
}
print(extreme / 10000);
