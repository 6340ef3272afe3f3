// An assignment that grading.py also writes in Python, for nbgrader.

// %%
assignment();

// %%
let r = 12;
let n = 40;
hand_out("r", "n");

// %%
let theta = r / n;
question("theta");

// %%
let lod = log10(theta^r * (1 - theta)^(n - r) / 0.5^n);
question("lod");

// %%
fn em_step(p, recessive) { (1 - recessive) * p / (1 + p) + recessive }
question("em_step", #{ inputs: || runif(2).to_array() });

// %%
let q = 0.5;
for step in 0..200 { q = em_step(q, 0.16); }
question("q");
