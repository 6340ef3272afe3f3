// %% [markdown]
// # The language, for people who know R or Python
//
// Arithmetic means what it means on paper. Statements end with `;`, variables are made with `let`, and a cell shows
// the value of its last statement.

// %%
let theta = 12 / 40;
let lod = log10(theta^12 * (1 - theta)^28 / 0.5^40);
print(`theta = ${theta}, LOD = ${format(lod, 4)}`);
0.5 * pchisq(2 * log(10) * lod, 1, #{ upper: true })

// %% [markdown]
// Options go last, in a map, as `upper` just did. Vectors work element by element, and positions start at 0.

// %%
set_seed(8878);
let z = rnorm(5000);
print("share beyond 1.96:", mean(abs(z) > 1.96));
print("first three positive:", round(z[z > 0][0..3], 3));
histogram(z, #{ density: true, x_label: "z" }) + curve(dnorm, -4, 4, #{ label: "normal" })

// %% [markdown]
// A function sees the variables at the top level. `|x| ...` is a function without a name. Here is the sampling
// distribution of an allele frequency, whose standard error should be $\sqrt{p(1-p)/2n}$.

// %%
let p = 0.3;
fn estimate(n) { mean(rbinom(n, 2, p)) / 2 }

let estimates = replicate(2000, || estimate(50));
#{ simulated: sd(estimates), theory: sqrt(p * (1 - p) / 100) }

// %% [markdown]
// A table's column is a vector and its row is a map. Every function gives a new table and leaves the old one alone.

// %%
let people = table(#{ genotype: rbinom(300, 2, p), sex: sample(["F", "M"], 300, #{ replace: true }) })
    .derive(#{ height: |row| 163 + 2 * row.genotype + ifelse(row.sex == "M", 13, 0) + rnorm(1, 0, 6) });
let means = summarise(people, ["sex", "genotype"], |group| #{
    n: len(group),
    mean: mean(group.height),
    se: sd(group.height) / sqrt(len(group)),
});
means

// %%
error_bars(to_string(means.genotype), means.mean, means.mean - 1.96 * means.se, means.mean + 1.96 * means.se, #{
    group: means.sex, x_label: "copies of the allele", y_label: "mean height (cm)",
})

// %% [markdown]
// Loops are written out in full. This one follows genetic drift in five populations of 50 people.

// %%
let paths = [];
for population in 1..=5 {
    let frequency = [0.5];
    for generation in 1..=100 {
        frequency.push(rbinom(1, 100, last(frequency))[0] / 100);
    }
    paths.push(line_plot(0..=100, frequency));
}
overlay(paths, #{ title: "Drift", x_label: "generation", y_label: "allele frequency", y_range: [0, 1] })
