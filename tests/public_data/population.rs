//! The cases that lie beside the public data. Each has its peers' values, their conventions and a tolerance.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value as Json;

use crate::data;
use crate::support::{Notebook, read_json};

struct Case {
    folder: PathBuf,
    json: Json,
    notebook: Notebook,
}

const HELPERS: &str = r#"
    fn autosomal(g) { subset(g, #{ chromosome: 1..=22 }) }
    fn common(g) { subset(g, #{ variants: variant_stats(g).maf >= 0.05 }) }
    fn control_founders(g) {
        let people = set_samples(g, pheno).samples;
        subset(g, #{ samples: fill_missing(people.CC == 1, false) & is_missing(people.father) & is_missing(people.mother) })
    }
    fn scan(g, response, options) {
        association(g, join(pheno, covar, ["FID", "IID"]), response + " ~ AGE + X1 + MALE + YRI + ASN", options).table
    }
    fn both_ways(pairs) { concat(pairs, rename(pairs, #{ id1: "id2", id2: "id1" })) }
"#;

fn text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Case {
    /// Each input is a variable: the genotypes are `g`.
    fn new(name: &str) -> Self {
        let folder = data(&format!("../cases/{name}"));
        let json = read_json(&folder.join("expected.json"));
        let read = |(kind, path): (&String, &Json)| match (kind.as_str(), folder.join(text(path))) {
            ("bed" | "ped", path) => format!("let g = read_plink({path:?});"),
            ("vcf", path) => format!("let path = {path:?}; let g = read_vcf(path);"),
            ("bim" | "fam" | "map", _) => String::new(),
            (_, path) => format!("let {kind} = read_table({path:?});"),
        };
        let notebook =
            Notebook::with(&(json["inputs"].as_object().unwrap().iter().map(read).collect::<String>() + HELPERS));
        Self { folder, json, notebook }
    }

    fn run(self, code: &str) -> Self {
        self.notebook.run(&format!("{code};()"));
        self
    }

    fn agrees(&self, found: &Json, expected: &str, is_exact: bool) -> bool {
        let slack = |part: &str| self.json["tolerance"][part].as_f64().unwrap() * f64::from(!is_exact);
        match (found.as_f64(), expected.parse::<f64>()) {
            (Some(found), Ok(expected)) => (found - expected).abs() <= slack("abs") + slack("rel") * expected.abs(),
            _ => text(found) == expected || (found.is_null() && ["NA", "nan", "."].contains(&expected)),
        }
    }

    /// Each line is a path into `expected`, and the code that gives it. Counts are exact.
    #[track_caller]
    fn has(self, lines: &str) -> Self {
        for (path, code) in lines.lines().filter_map(|line| line.trim().split_once(": ")) {
            let (found, expected) =
                (self.notebook.run(code), self.json["expected"].pointer(&format!("/{path}")).expect(path));
            let list = |value: &Json| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
            let agrees = |(found, expected): (&Json, &Json)| self.agrees(found, &text(expected), expected.is_i64());
            assert!(
                list(&found).len() == list(expected).len() && list(&found).iter().zip(&list(expected)).all(agrees),
                "{path} is {found}, and not {expected}"
            );
        }
        self
    }

    /// `columns` has `theirs=ours`, or one name for both; the first `keys` identify a row.
    #[track_caller]
    fn matches(self, table: &str, code: &str, keys: usize, columns: &str) -> Self {
        let columns: Vec<(&str, &str)> =
            columns.split_whitespace().map(|pair| pair.split_once('=').unwrap_or((pair, pair))).collect();
        let (found, file) =
            (self.notebook.run(code), std::fs::read_to_string(self.folder.join(format!("{table}.tsv"))).unwrap());
        let key = |row: &Json| columns[..keys].iter().map(|column| text(&row[column.1])).collect::<Vec<_>>();
        let rows: HashMap<Vec<String>, &Json> = found.as_array().unwrap().iter().map(|row| (key(row), row)).collect();
        let (header, mut faults): (Vec<&str>, _) = (file.lines().next().unwrap().split('\t').collect(), Vec::new());
        for line in file.lines().skip(1) {
            let cells: HashMap<&str, &str> = header.iter().copied().zip(line.split('\t')).collect();
            let row = rows
                .get(&columns[..keys].iter().map(|column| cells[column.0].to_owned()).collect::<Vec<_>>())
                .unwrap_or_else(|| panic!("no row for {line}"));
            let is_count = |name: &str| {
                file.lines().skip(1).all(|line| {
                    line.split('\t')
                        .nth(header.iter().position(|own| *own == name).unwrap())
                        .unwrap()
                        .parse::<i64>()
                        .is_ok()
                })
            };
            for (theirs, ours) in &columns[keys..] {
                let value = row.get(ours).expect(ours);
                if !self.agrees(value, cells[theirs], true) && !self.agrees(value, cells[theirs], is_count(theirs)) {
                    faults.push(format!("{theirs} is {value} in {line}"));
                }
            }
        }
        assert!(
            faults.is_empty() && file.lines().count() > 1,
            "{} faults\n{}",
            faults.len(),
            faults[..faults.len().min(8)].join("\n")
        );
        self
    }
}

fn haplotype_frequencies(case: Case) -> Case {
    let snps = case.json["expected"]["snps"].to_string();
    let lines: String = case.json["expected"]["frequencies"]
        .as_object()
        .unwrap()
        .keys()
        .map(|name| format!("frequencies/{name}: found.estimate[{name:?}]\n"))
        .collect();
    let listed = lines.lines().count();
    let case = case
        .run(&format!("let found = haplotype_em(g, {snps})"))
        .has(&lines)
        .has("log_likelihood: found.loglik\nn_people: found.n");
    case.notebook.check(&format!("sum(found.table.frequency >= 1e-6) ==> {listed}"));
    case
}

fn haplotype_scores(case: Case, response: &str, family: &str) -> Case {
    let code = format!(
        "let found = haplotype_test(g, {}, pheno, \"{response} ~ AGE\", #{{ family: {family:?} }})",
        case.json["expected"]["snps"]
    );
    let line = |name: &String| {
        [("frequency", "frequency"), ("z", "z"), ("p", "p_value")].map(|(theirs, ours)| {
            format!("haplotypes/{name}/{theirs}: found.table[found.table.haplotype == {name:?}][0].{ours}\n")
        })
    };
    let lines: String = case.json["expected"]["haplotypes"].as_object().unwrap().keys().flat_map(line).collect();
    case.run(&code).has(&lines).has("global_statistic: found.statistic\ndf: found.df\nglobal_p: found.p_value")
}

fn disequilibrium(case: Case) -> Case {
    case.run(r#"let t = ld_pairs(g, #{ window: 700 }); t.size = abs(t.d_prime); t.genotype_r2 = ld_pairs(g, #{ window: 700, measure: "genotype_r2" }).genotype_r2"#)
        .has("n_pairs: nrow(t)")
        .matches("pairs", r#"select(t, ["id1", "id2", "r2", "size", "genotype_r2"])"#, 2, "id1 id2 r2_em=r2 d_prime=size r2_genotype=genotype_r2")
}

fn components(case: Case, missing: &str) -> Case {
    let orient = r#"for pc in ["PC1", "PC2"] { t[pc] = t[pc] * sign(t[t.id == "NA19152"][0][pc]); }"#;
    case.run(&format!(
        "let found = pca(common(autosomal(g)), #{{ missing: {missing:?} }}); let t = found.scores; {orient}"
    ))
    .has("n_variants: found.variants\neigenvalues: found.eigenvalues")
    .matches("samples", "t", 1, "iid=id pc1=PC1 pc2=PC2")
}

fn import(case: Case) -> Case {
    case.run(
        r#"let census = vcf_summary(path); let all = variant_stats(g); all.record = g.variants.record; all.other = g.variants.other;
        fn joined(values) { reduce(values.to_array().map(|value| `${value}`), |a, b| a + "," + b) }
        let t = table(unique(all.record).to_array().map(|record| {
            let rows = all[all.record == record];
            #{
                record: record, on: replace(rows[0].chromosome, "XY", "X"), position: rows[0].position, id: rows[0].id,
                other: rows[0].other, alt: joined(rows.allele), alt_counts: joined(rows.count), n_alleles: rows[0].n_alleles,
            }
        }))"#,
    )
    .has(
        "n_samples: census.samples\nn_records: census.records\nn_multiallelic: census.multiallelic\nn_without_id: sum(is_missing(t.id))
        n_missing_calls: census.missing\nn_half_calls: census.half\nn_phased_calls: census.phased\ntotal_called_alleles: sum(t.n_alleles)",
    )
    .matches("variants", "t", 1, "record chrom=on pos=position id ref=other alt alt_counts n_alleles")
}

macro_rules! cases {
    ($($name:ident: $check:expr;)*) => {
        $(#[test]
        fn $name() {
            let check: fn(Case) -> Case = $check;
            check(Case::new(stringify!($name)));
        })*

        #[test]
        fn every_case_is_tested() {
            let mut found: Vec<_> = std::fs::read_dir(data("../cases")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
            found.sort();
            assert_eq!(found, [$(stringify!($name)),*]);
        }
    };
}

cases! {
    case_control_tables: |case| case
        .run(r#"fn counts(test) { case_control(autosomal(g), #{ traits: pheno, status: "CC", test: test }).table }"#)
        .matches("variants", r#"counts("allelic")"#, 1, "id allele case_11=case2 case_12=case1 case_22=case0 control_11=control2 control_12=control1 control_22=control0 allelic_chisq=statistic allelic_p=p_value")
        .matches("variants", r#"counts("trend")"#, 1, "id trend_chisq=statistic trend_p=p_value")
        .matches("variants", r#"counts("genotypic")"#, 1, "id genotypic_chisq=statistic genotypic_p=p_value");
    differential_missingness: |case| case
        .run(r#"let t = differential_missingness(autosomal(g), #{ traits: pheno, status: "CC" })"#)
        .has("n_autosomal_variants_with_missing: sum(t.missing_cases + t.missing_controls > 0)")
        .matches("variants", "t", 1, "id missing_cases missing_controls p=p_value");
    freq_missing: |case| case
        .run("let t = variant_stats(g)")
        .has("n_samples: nrow(g.samples)\nn_variants: nrow(t)\nn_missing_calls: sum(t.n_missing)\nsum_allele_count: sum(t.count)\nn_variants_missing_over_0_05: sum(t.missing > 0.05)")
        .matches("variants", "t", 1, "id allele count n_alleles freq=frequency n_missing")
        .matches("samples", "sample_stats(g)", 2, "fid=family iid=id n_missing n_variants");
    haplotype_em_crohn: haplotype_frequencies;
    haplotype_em_lct: haplotype_frequencies;
    haplotype_score_binomial: |case| haplotype_scores(case, "CC", "binomial");
    haplotype_score_gaussian: |case| haplotype_scores(case, "QT", "gaussian");
    heterozygosity: |case| case.matches("samples", "heterozygosity(g)", 1, "iid=id obs_hom=homozygotes exp_hom=expected_homozygotes n f");
    hwe_controls: |case| case
        .run("let controls = autosomal(control_founders(g)); let t = variant_stats(controls)")
        .has("n_control_founders: nrow(controls.samples)\nn_variants: nrow(t)\nn_p_below_1e_6: sum(t.hwe_p < 1e-6)")
        .matches("variants", "t", 1, "id n_11=n2 n_12=n1 n_22=n0 p=hwe_p")
        .matches("variants", "variant_stats(controls, #{ mid_p: true })", 1, "id midp=hwe_p");
    hwe_x: |case| case
        .run("let x = subset(control_founders(g), #{ chromosome: 23 }); let t = variant_stats(x); t.male = t.count - t.n1 - 2 * t.n2")
        .matches("variants", "t", 1, "id female_11=n2 female_12=n1 female_22=n0 male_1=male p_both_sexes=hwe_p")
        .matches("variants", r#"variant_stats(subset(x, #{ samples: x.samples.sex == "female" }))"#, 1, "id p_females=hwe_p");
    ibd_pi_hat: |case| case
        .run(r#"let t = pi_hat(subset(g, #{ samples: populations[populations.POP == "CEU"].IID }))"#)
        .has("n_pairs: nrow(t)\nn_pi_hat_above_0_1875: sum(t.pi_hat > 0.1875)")
        .matches("pairs", "both_ways(t)", 2, "iid1=id1 iid2=id2 ibs0 ibs1 ibs2 z0=p0 z1=p1 z2=p2 pi_hat");
    king_kinship: |case| case
        .run("let t = king(g); fn within(low, high) { sum(t.kinship > low & t.kinship <= high) }")
        .has("n_pairs: nrow(t)\nn_above_0_354: within(0.354, 1)\nn_0_177_to_0_354: within(0.177, 0.354)\nn_0_0884_to_0_177: within(0.0884, 0.177)\nn_0_0442_to_0_0884: within(0.0442, 0.0884)")
        .matches("pairs", "both_ways(t)", 2, "iid1=id1 iid2=id2 n hethet ibs0 kinship");
    ld_crohn: disequilibrium;
    ld_lct: disequilibrium;
    ld_prune_hapmap: |case| case.run("let input = common(autosomal(g))").has("n_input: nrow(input.variants)\nn_kept: nrow(ld_prune(input).variants)");
    ld_prune_lct: |case| case.has("n_input: nrow(g.variants)\nn_kept: nrow(ld_prune(g).variants)").matches("kept", "ld_prune(g).variants", 1, "id");
    linear_additive: |case| case
        .run(r#"let t = scan(autosomal(g), "QT", #{ family: "gaussian" })"#)
        .has("n_variants: nrow(t)\nnot_estimable: t[is_missing(t.beta)].id\ntop_variant: t.id[order(t.p_value)[0]]")
        .matches("variants", "t", 1, "id allele n beta se p=p_value");
    linear_genotypic: |case| case.matches(
        "variants", r#"scan(autosomal(g), "QT", #{ family: "gaussian", coding: "genotypic" })"#, 1, "id allele n beta_add=beta se_add=se beta_het se_het p=p_value");
    linear_x: |case| case
        .run(r#"fn coded(dose) { association(subset(g, #{ chromosome: "X" }), join(pheno, covar, ["FID", "IID"]), "QT ~ AGE + X1 + YRI + ASN", #{ family: "gaussian", male_x: dose }).table }"#)
        .matches("variants", "coded(2)", 1, "id allele n beta_male02=beta p_male02=p_value")
        .matches("variants", "coded(1)", 1, "id beta_male01=beta p_male01=p_value");
    logistic: |case| case
        .run(r#"let t = scan(autosomal(g), "CC", #{ family: "binomial" })"#)
        .has("n_variants: nrow(t)\ntop_variant: t.id[order(t.p_value)[0]]")
        .matches("variants", "t", 1, "id allele n beta se p=p_value");
    logistic_firth: |case| case
        .matches("variants", r#"scan(autosomal(g), "SEP", #{ family: "binomial", firth: true })"#, 1, "id allele n beta se p=p_value")
        .run(r#"let t = scan(subset(g, #{ variants: ["rs787534", "rs4921729"] }), "SEP", #{ family: "binomial" })"#)
        .has(r#"separated_variant: t[!is_missing(t.note)].id"#);
    mendel_errors: |case| case
        .run("let found = mendel_errors(autosomal(g))")
        .has("n_trios: nrow(found.trios)\nn_errors: found.total")
        .matches("trios", "found.trios", 1, "child fid=family father mother errors");
    mixed_model: |case| case
        .run(r#"let traits = join(pheno, covar, ["FID", "IID"]); let formula = "QT ~ AGE + X1 + MALE";
            g = autosomal(subset(g, #{ samples: traits[!is_missing(traits.QT + traits.AGE)].IID }));
            let stats = variant_stats(g, #{ founders: false }); g = subset(g, #{ variants: stats.maf >= 0.05 & stats.missing <= 0.05 });
            let k = relationship_matrix(g, #{ scaled: false }); let h = heritability(g, traits, formula, k);
            fn mixed(test) { association(g, traits, formula, #{ family: "gaussian", relationship: k, test: test }).table }"#)
        .has("n_samples: h.n\nn_variants: nrow(g.variants)\nvg: h.genetic\nve: h.residual\npve: h.estimate")
        .matches("variants", r#"mixed("wald")"#, 1, "id allele beta se p_wald=p_value")
        .matches("variants", r#"mixed("lrt")"#, 1, "id p_lrt=p_value")
        .matches("variants", r#"mixed("score")"#, 1, "id p_score=p_value");
    pca: |case| components(case, "pairwise");
    pca_mean_imputed: |case| components(case, "mean");
    sex_check: |case| case
        .run(r#"let t = sex_check(g); let called = fill_missing(t.inferred, "none"); t.code = (called == "male") + 2 * (called == "female")"#)
        .has("n_called_male: sum(t.code == 1)\nn_called_female: sum(t.code == 2)\nn_undetermined: sum(t.code == 0)\nn_contradicted: sum(t.conflict)")
        .matches("samples", "t", 1, "iid=id called_sex=code f");
    // A .ped file gives no order to its alleles, so each variant is offered from both sides.
    tdt: |case| case
        .run(r#"fn sides(t) { concat(t, derive(rename(t, #{ transmitted: "untransmitted", untransmitted: "transmitted" }), #{ allele: g.variants.other })) }"#)
        .has("n_trios: tdt(g).trios\nn_mendel_errors: mendel_errors(g).total")
        .matches("variants", "sides(tdt(g).table)", 2, "id allele transmitted untransmitted chisq=statistic p=p_value")
        .matches("variants", "tdt(g, #{ exact: true }).table", 1, "id p_exact=p_value");
    vcf_missing_calls: import;
    vcf_phased_multiallelic: import;
    vcf_x_half_calls: import;
}
