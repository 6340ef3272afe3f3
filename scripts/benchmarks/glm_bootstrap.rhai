// A bootstrap of a logistic regression.
set_seed(1);
let d = table(#{ g: rbinom(2000, 2, 0.3), age: rnorm(2000) });
d.y = rbinom(2000, 1, plogis(-1 + 0.35 * d.g + 0.4 * d.age));
print(sd(replicate(300, || glm(sample(d, #{ replace: true }), "y ~ g + age", #{ family: "binomial" }).estimate.g)));
