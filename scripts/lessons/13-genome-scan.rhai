// %% [markdown]
// # A genome scan
//
// Twelve families have a dominant disease. We hide its locus at 62 cM on chromosome 3, drop genes down the families at a
// marker every 10 cM, and go looking for it. A real study would start from `read_merlin` or `read_linkage`.

// %%
let family = annotate(nuclear(["M", "F", "F"]).add_children(3, 6, 4), #{
    affected: [true, false, true, true, false, false, true, true, false, true],
});
let places = table(#{ chromosome: rep(1..=6, rep(13, 6)), position: 10 * (seq(0, 77) % 13) });
places.marker = map(places, |row| `D${row.chromosome}S${row.position}`);
let design = study(pedigrees(replicate(12, || family)), places, #{ frequencies: rep(0.25, 4) });
let disease = disease_model(#{ frequency: 0.01, penetrance: [0.02, 0.8, 0.8] });

set_seed(13);
let data = gene_drop(design, disease, #{ chromosome: 3, position: 62 });
let scan = multipoint(data, disease, #{ grid: 1 });
show(scan);
plot(scan);

// %% [markdown]
// ## A closer look
//
// Multipoint analysis follows each chromosome through the family, so a marker that says nothing in one meiosis borrows
// from its neighbours. Allele sharing among the affected needs no disease model, and pays for that in power.

// %%
let third = subset(data, #{ chromosome: 3 });
plot(multipoint(third, disease, #{ grid: 1 }));
plot(npl(third, #{ score: ["all", "pairs"], model: "exponential", grid: 1 }));
plot(information_content(third, #{ grid: 1 }));

// %% [markdown]
// The affected share the disease chromosome, and crossovers bound the region.

// %%
plot(haplotypes(subset(third, #{ families: "1" })));

// %% [markdown]
// ## Does the peak rest on the model?

// %%
sensitivity(third, disease, #{ penetrance: [0.5, 0.8, 0.99], phenocopy: [0.001, 0.05], grid: 1 })

// %% [markdown]
// ## How high is high?
//
// Unlinked genes dropped down the same families show how high a peak gets by chance. Linked ones show the power.

// %%
let chance = lod_threshold(data, disease, #{ replicates: 99 });
show(chance);
let power = linkage_power(third, disease, #{ position: 62, replicates: 100 });
power
