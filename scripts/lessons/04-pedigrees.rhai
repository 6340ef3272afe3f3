// %% [markdown]
// # Pedigrees, kinship and inbreeding
//
// A pedigree file has a row for each person, with an id, a father and a mother. Squares are men and circles women.
// Filled symbols are affected, a stroke marks a death, and the arrow points to the proband.

// %%
let families = read_pedigrees("data/families.csv");
show(families);
plot(families);

// %% [markdown]
// The kinship $\phi_{ij}$ is the probability that a gene drawn from $i$ and one drawn from $j$ are copies of one
// ancestral gene. If $i$ is not an ancestor of $j$, and has the parents $f$ and $m$,
// $$\phi_{ij} = \tfrac12 (\phi_{fj} + \phi_{mj}), \qquad \phi_{ii} = \tfrac12 (1 + \phi_{fm}).$$
// A person's inbreeding coefficient is the kinship of the parents. The double line joins parents who are related.

// %%
let family = families["cousins"];
print("the parents' kinship:", kinship(family, "7", "8"));
print("their daughter's inbreeding:", inbreeding(family, "9"));
heat_map(kinship(family), #{ title: "Kinship" })

// %% [markdown]
// ## Building families in a script
//
// Double first cousins are as close as half sibs. On the X chromosome, the sexes along the path matter.

// %%
fn youngest_pair(family, chromosome) {
    let pair = tail(family.ids, 2);
    kinship(family, pair[0], pair[1], #{ chromosome: chromosome })
}

let relatives = #{
    sibs: nuclear(2),
    half_sibs: half_sibs(),
    first_cousins: cousins(),
    double_first_cousins: double_first_cousins(),
};
let autosomal = map(relatives, |family| youngest_pair(family, "autosome"));
table(#{
    relatives: keys(relatives),
    autosome: values(autosomal),
    X: values(map(relatives, |family| youngest_pair(family, "X"))),
})

// %% [markdown]
// Two children of a brother and sister have a kinship of 3/8, where ordinary sibs have 1/4.

// %%
let inbred = nuclear(["M", "F"]).add_children("3", "4", 2);
let inbred_sibs = kinship(inbred, "5", "6");
print(inbred_sibs);
plot(inbred, #{ labels: inbreeding(inbred).inbreeding, title: "Inbreeding coefficients" });
