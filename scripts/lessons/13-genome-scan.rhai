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
// Multipoint analysis is a hidden Markov model. Its state says which of the parent's chromosomes each meiosis passed on,
// and the map gives the chance of a switch between markers. Lander and Green's forward and backward passes weigh the
// states, so a marker that says nothing in one meiosis borrows from its neighbours, and the peak rises above the
// two-point scores. The work doubles with each meiosis. Elston and Stewart's peeling, which `two_point` uses, takes
// large families but few markers.

// %%
let third = subset(data, #{ chromosome: 3 });
let together = multipoint(third, disease, #{ grid: 1 }).table;
line_plot(together.position, together.lod, #{ label: "multipoint", x_label: "position (cM)", y_label: "LOD" })
    + scatter_plot(third.map.position, two_point(third, disease).maxima.lod, #{ label: "two-point, at its best theta" })

// %% [markdown]
// Allele sharing among the affected, or non-parametric linkage, needs no disease model, and pays for that in power.

// %%
plot(npl(third, #{ score: ["all", "pairs"], model: "exponential", grid: 1 }));
plot(information_content(third, #{ grid: 1 }));

// %% [markdown]
// The affected share the disease chromosome, and crossovers bound the region.

// %%
plot(haplotypes(subset(third, #{ families: "1" })));

// %% [markdown]
// ## Does the peak rest on the model?
//
// A wrong penetrance, phenocopy rate or allele frequency changes the LOD, so try several. Here the peak hardly moves.

// %%
show(sensitivity(third, disease, #{ penetrance: [0.5, 0.8, 0.99], phenocopy: [0.001, 0.05], grid: 1 }));
multipoint(third, disease_model(#{ frequency: 0.3, penetrance: disease.penetrance }), #{ grid: 1 }).peak

// %% [markdown]
// ## How high is high?
//
// Unlinked genes dropped down the same families show how high a peak gets by chance. Linked ones show the power.
// These scans look only at the markers. With so much information and so few chromosomes, the threshold is below 0.

// %%
let chance = lod_threshold(data, disease, #{ replicates: 99 });
show(chance);
let power = linkage_power(third, disease, #{ position: 62, replicates: 100 });
power

// %% [markdown]
// ## The markers and the map
//
// The same passes give the expected recombinations in each gap. Dividing them by the meioses is the M step of an EM for
// the map, whose true gaps are 10 cM. `by_sex` estimates a map for each sex, since women's are longer in real data. Here
// the two differ only by chance. The model has no interference.

// %%
let near = subset(third, #{ markers: abs(third.map.position - 60) <= 20 });
show(recombinations(near));
estimate_map(near, #{ by_sex: true, tol: 1e-3 }).map

// %% [markdown]
// Markers with more alleles leave more parents heterozygous, and so say more. Dense markers can make up for that, but the
// model takes neighbours to be independent in the founders. Where they are not, `thin_markers` spaces them out.

// %%
print("thinned to 20 cM:", thin_markers(third, 20).map.position);
table(map([2, 4, 10], |alleles| {
    let typed = gene_drop(study(design.families, near.map, #{ frequencies: rep(1 / alleles, alleles) }));
    #{ alleles: alleles, information: mean(information_content(typed).table.information) }
}))

// %% [markdown]
// ## Genotyping errors
//
// We swap the genotypes of two sibs at one marker in each family. That obeys Mendel's laws, but fakes pairs of
// crossovers, which lower the peak and push it aside. An `error_rate` softens the dip. At 10 cM real double crossovers
// happen too, so `unlikely_genotypes` finds only a few of the wrong genotypes, and suspects some that are right.

// %%
let calls = near.table;
calls.D3S60 = calls.D3S60[seq(0, 119) + (calls.id == "8") - (calls.id == "9")];
let spoiled = study(calls, near.map, #{ frequencies: rep(0.25, 4) });
let lods = |typed, rate| multipoint(typed, disease, #{ positions: 40..=80, error_rate: rate }).table.lod;
line_plot(40..=80, #{ clean: lods(near, 0), ignored: lods(spoiled, 0), modelled: lods(spoiled, 0.04) }, #{
    x_label: "position (cM)", y_label: "LOD",
});
unlikely_genotypes(spoiled, #{ error_rate: 0.04, threshold: 0.4 })
