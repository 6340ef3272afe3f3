// Wright-Fisher drift to fixation.
set_seed(1);
let fixed = 0;
for i in 0..5000 {
    let n = 50;
    while n > 0 && n < 200 {
        n = rbinom(1, 200, n / 200);
    }
    if n == 200 { fixed += 1; }
}
print(fixed / 5000);
