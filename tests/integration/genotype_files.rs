//! PLINK files and VCFs, whole and damaged, and the traps in tables of traits.

use std::io::Write;

use crate::support::{Dice, Folder, Notebook};

/// Rows are a record's first five columns, then FORMAT, then the calls.
fn vcf(ids: &str, rows: &[&str]) -> String {
    let record = |row: &&str| {
        let cells: Vec<&str> = row.split_whitespace().collect();
        format!("{}\t.\tPASS\t.\t{}\n", cells[..5].join("\t"), cells[5..].join("\t"))
    };
    let header = format!("#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {ids}").replace(' ', "\t");
    format!("##fileformat=VCFv4.2\n{header}\n{}", rows.iter().map(record).collect::<String>())
}

fn reading(folder: &Folder, name: &str, contents: impl AsRef<[u8]>) -> Notebook {
    Notebook::with(&format!("let path = {:?};", folder.write(name, contents)))
}

/// Five people at two variants, with the bytes worked out from the format's definition.
fn small_set(folder: &Folder) -> Notebook {
    folder.write("s.bim", "1 rs1 0 100 G A\nchr23\trs2\t0.5\t200\tC\tT\n");
    folder.write("s.fam", "f a 0 0 1 2\nf b 0 0 2 1\nf c a b 1 2\ng d 0 0 2 1\nh e 0 0 1 -9\n");
    reading(folder, "s.bed", [0x6c, 0x1b, 1, 0b01_11_10_00, 0b00, 0b10_10_11_00, 0b11])
}

#[test]
fn a_bed_file_counts_column_five_even_when_it_is_the_commoner() {
    let folder = Folder::new();
    let notebook = small_set(&folder);
    notebook.check(
        r#"let g = read_plink(path); [g["rs1"], g["rs2"]] ==> [[2, 1, 0, null, 2], [2, 0, null, 1, 0]]
        [g.variants.allele, g.variants.chromosome] ==> [["G", "C"], ["1", "X"]]
        let t = variant_stats(g); [t.count, t.n_alleles] ==> [[5, 2], [6, 6]]
        variant_stats(g, #{ founders: false }).n_alleles ==> [8, 6]"#,
    );
    assert!(notebook.output().contains("4 founders of 5 people"));
    notebook.run(&format!("write_plink(g, {:?})", folder.path("copy")));
    assert_eq!(std::fs::read(folder.path("copy.bed")).unwrap(), std::fs::read(folder.path("s.bed")).unwrap());
}

#[test]
fn a_damaged_plink_set_is_named() {
    let folder = Folder::new();
    let notebook = small_set(&folder);
    notebook.run("let g = read_plink(path)");
    let whole = std::fs::read(folder.path("s.bed")).unwrap();
    for (bytes, part) in [
        (&whole[..6], "s.bed has 6 bytes, but 5 people and 2 variants need 7; it ends at variant 2"),
        (&[&whole[..], &[0, 0]].concat(), "does not belong with this .bim"),
        (b"1\t100\t200\n", "s.bed is not a PLINK .bed file"),
        (&[0x6c, 0x1b, 0, 0, 0, 0, 0], "a row for each person"),
        (&[], "not a PLINK .bed file"),
    ] {
        folder.write("s.bed", bytes);
        notebook.check(&format!("read_plink(path) !! {part}\nvariant_stats(g) !! has changed since it was read"));
    }
    folder.write("s.bed", [0x6c, 0x1b, 1, 0xff, 0x0f, 0xff, 0x0b]);
    notebook.check("read_plink(path) !! a line is missing from the .fam file");
    folder.write("s.bim", "1 rs1 0 100 G A\n1 rs2 0 200 C\n");
    notebook.check("read_plink(path) !! s.bim: line 2 has 5 values");
}

#[test]
fn a_failed_write_leaves_the_old_files() {
    let folder = Folder::new();
    let notebook = small_set(&folder);
    let before = folder.read("s.fam");
    notebook.check(r#"write_plink(genotypes(#{ id: ["x", "y"], "rs 1": [0, 1] }), path) !! cannot hold "rs 1""#);
    assert_eq!((folder.read("s.fam"), std::fs::read_dir(folder.path("")).unwrap().count()), (before, 3));
    notebook.check(r#"let g = read_plink(path); write_plink(subset(g, #{ samples: "b" }), path); [g["rs1"][0], read_plink(path)["rs1"]] ==> [2, [1]]"#);
}

#[test]
fn a_ped_file_counts_the_rarer_allele() {
    let folder = Folder::new();
    folder.write("t.map", "1 rs1 0 100\n1 rs2 0 200\n1 rs3 0 300\n");
    let notebook =
        reading(&folder, "t.ped", "1 a 0 0 1 1 A A T C G G\n1 b 0 0 2 2 A G C 0 G G\n1 c 0 0 2 2 0 0 C T G G\n");
    notebook.check(r#"let g = read_plink(path); [g.variants.allele, g["rs1"], g["rs2"], g["rs3"]] ==> [["G", "C", null], [0, 1, null], [1, null, 1], [0, 0, 0]]"#);
    assert!(notebook.output().contains("1 call with one allele unread"));
}

#[test]
fn random_vcfs_are_read_call_for_call_and_written_back() {
    let (mut dice, folder) = (Dice(6), Folder::new());
    for people in [1, 3, 64, 65, 131, 300] {
        let (mut rows, mut expected) = (Vec::new(), Vec::new());
        for record in 0..12 {
            let (alternatives, has_depth) = (1 + usize::from(record % 4 == 3), record % 5 == 4);
            let calls: Vec<Option<[usize; 2]>> = (0..people)
                .map(|_| (dice.uniform() > 0.1).then(|| [0; 2].map(|_| dice.below(alternatives + 1))))
                .collect();
            let mut text = |call: &Option<[usize; 2]>| {
                call.map_or("./.".to_owned(), |[a, b]| format!("{a}{}{b}", dice.pick(&['/', '|'])))
                    + if has_depth { ":12" } else { "" }
            };
            let texts: Vec<String> = calls.iter().map(&mut text).collect();
            rows.push(format!(
                "chr2 {} . A {} {} {}",
                10 * record + 1,
                &"C,G"[..2 * alternatives - 1],
                if has_depth { "GT:DP" } else { "GT" },
                texts.join(" ")
            ));
            for allele in 1..=alternatives {
                expected.extend(calls.iter().map(|call| {
                    call.map_or(f64::NAN, |call| call.iter().filter(|&&own| own == allele).count() as f64)
                }));
            }
        }
        let ids: Vec<String> = (0..people).map(|person| format!("p_{person}")).collect();
        let text = vcf(&ids.join(" "), &rows.iter().map(String::as_str).collect::<Vec<_>>());
        let notebook = reading(&folder, "r.vcf", text.replace('\n', if people % 2 == 0 { "\r\n" } else { "\n" }));
        notebook.run(r#"let g = read_vcf(path); write_vcf(g, path + ".gz"); write_plink(g, path + ".set")"#);
        for source in ["g", r#"read_vcf(path + ".gz")"#, r#"read_plink(path + ".set")"#] {
            notebook.close(&format!("let m = dosages({source}); (0..15).map(|j| column(m, j))"), &expected, 0.0);
        }
        notebook.run(r#"write_vcf(g, path)"#);
        let first_calls = |text: &str| {
            text.lines()
                .find(|line| !line.starts_with('#'))
                .unwrap()
                .split('\t')
                .skip(9)
                .collect::<Vec<_>>()
                .join(" ")
                .replace("1/0", "0/1")
        };
        assert_eq!(first_calls(&folder.read("r.vcf")), first_calls(&text));
    }
}

#[test]
fn one_allele_is_a_man_on_the_x_and_is_counted_elsewhere() {
    let rows = [
        "1 5 a A C GT 0/. 0/1 1",
        "X 10 b A C GT 0|1 0/0 0/0",
        "X 20 c A C GT 1/. 0/1 0",
        "X 30 d A C GT 0/. 1/1 1",
        "X 40 e A C GT 1 0/0 0",
    ];
    let folder = Folder::new();
    let notebook = reading(&folder, "x.vcf", vcf("m f n", &rows));
    notebook.check(
        r#"let g = read_vcf(path); [g.samples.sex, g.variants.chromosome] ==> [["male", "female", "male"], ["1", "XY", "X", "X", "X"]]
        let t = variant_stats(g); [t.count, t.n_alleles] ==> [[1, 1, 2, 3, 1], [2, 6, 4, 4, 4]]
        read_vcf(path, #{ half_calls: "homozygous" })["a"] ==> [0, 1, 2]"#,
    );
    assert!(notebook.output().contains("2 calls with one allele of two: taken as missing"));
}

#[test]
fn calls_without_reads_are_counted_and_can_be_blanked() {
    let folder = Folder::new();
    let notebook = reading(&folder, "d.vcf", vcf("a b c", &["1 5 v A C GT:AD:DP 0/0:0,0:0 0/1:3,4:7 1/1"]));
    notebook.check("read_vcf(path)[\"v\"] ==> [0, 1, 2]\nread_vcf(path, #{ min_depth: 1 })[\"v\"] ==> [null, 1, 2]");
    assert!(notebook.output().contains("1 call with a depth of 0"));
}

#[test]
fn repeated_and_missing_ids_are_chosen_by_position() {
    let folder = Folder::new();
    let rows = ["1 5 . A C GT 0/0 0/1 1/1 0/0", "1 6 . A C GT 0/0 0/1 1/1 0/0", "1 7 rs1 A C,G GT 0/1 2/2 0/1 1/2"];
    reading(&folder, "i.vcf", vcf("a b c d", &rows)).check(
        r#"let g = read_vcf(path); ld_prune(g, #{ r2: 0.99 }).variants.position ==> [5, 7, 7]
        g["rs1"] !! 2 variants are named rs1
        subset(g, #{ variants: 3 })["rs1"] ==> [0, 2, 0, 1]"#,
    );
}

#[test]
fn a_damaged_vcf_is_named_with_its_line() {
    let (folder, whole) = (Folder::new(), vcf("a b", &["1 5 v A C GT 0/0 0/1", "1 6 w A C GT 0/1 1/1"]));
    for (text, part) in [
        (&whole[..whole.len() - 3], "bad.vcf: line 4 ends in the middle of a call"),
        (&whole[..whole.len() - 5], "line 4: it has 1 call for 2 people"),
        (&whole[..whole.len() - 14], "line 4: it ends before its first call"),
        (&whole.replace("1/1", "1/2"), "line 4: the call of b is `1/2`"),
        (&whole.replace("1/1", "1/1/1"), "the call of b is `1/1/1`"),
        (&whole.replace("GT", "DS"), "does not start with GT"),
        (&whole.replace("\tb\n", "\ta\n"), "person a of family a is listed twice"),
        ("id,g\n1,2\n", "line 1 is not the header of a VCF"),
    ] {
        reading(&folder, "bad.vcf", text).check(&format!("read_vcf(path) !! {part}"));
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(whole.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let notebook = reading(&folder, "z.vcf.gz", &gzip);
    notebook.check("let g = read_vcf(path); write_vcf(g, path); read_vcf(path)[\"w\"] ==> [1, 2]");
    let blocks = std::fs::read(folder.path("z.vcf.gz")).unwrap();
    for cut in [&blocks[..blocks.len() - 28], &gzip[..gzip.len() - 12]] {
        reading(&folder, "z.vcf.gz", cut).check("read_vcf(path) !! cut short");
    }
}

const STUDY: &str = r#"
    set_seed(3);
    let g = simulate_genotypes(120, 4);
    let t = table(#{ FID: 0, IID: g.samples.id, y: rnorm(120), case: rbinom(120, 1, 0.4), age: runif(120, 20, 70) });
    fn linear(traits, formula) { association(g, traits, formula, #{ family: "gaussian" }) }
    fn logistic_beta(traits, options) { association(g, traits, "case ~ age", options + #{ family: "binomial" }).table.beta }
"#;

#[test]
fn a_status_is_read_only_when_it_means_one_thing() {
    let notebook = Notebook::with(STUDY);
    let expected = notebook.numbers("logistic_beta(t, #{})");
    for coding in ["t.case + 1", "t.case == 1", r#"ifelse(t.case == 1, "Case", "control")"#] {
        notebook.close(&format!("logistic_beta(derive(t, #{{ case: {coding} }}), #{{}})"), &expected, 0.0);
    }
    notebook.check(
        r#"let score = derive(t, #{ case: rbinom(120, 2, 0.5) }); logistic_beta(score, #{}) !! has 0, 1 and 2
        linear(score, "case ~ 1").n ==> 120
        association(g, t, "y ~ 1") !! `family` is required
        logistic_beta(derive(t, #{ case: 1 }), #{}) !! both are needed
        logistic_beta(t, #{ status_coding: "1/2" }) !! 0 cases
        let fam = set_samples(g, #{ id: t.IID, phenotype: t.case }); case_control(fam) !! holds only 0 and 1
        association(fam, fam.samples, "phenotype ~ 1", #{ family: "binomial" }) !! holds only 0 and 1
        sum(case_control(fam, #{ status_coding: "0/1" }).table.n) ==> 480
        case_control(g, #{ traits: t, status: "case", covariates: "age" }) !! unknown option `covariates`"#,
    );
}

#[test]
fn minus_nine_and_text_are_never_misread_in_silence() {
    let notebook = Notebook::with(STUDY);
    notebook.check(
        r#"let marked = t; marked.y[3] = -9; marked.age[4] = -9; linear(marked, "y ~ age").excluded.id ==> ["P4", "P5"]
        marked.y[5] = -8; linear(marked, "y ~ 1") !! among values that are as low
        [[], [-9]].map(|codes| association(g, marked, "y ~ 1", #{ family: "gaussian", missing: codes }).n) ==> [120, 119]
        let typed = derive(t, #{ age: to_string(round(t.age)) }); typed.age[7] = "n/k"; linear(typed, "y ~ age") !! "n/k"
        linear(typed, "age ~ 1") !! "n/k"
        linear(derive(t, #{ site: rep(["x", "y", "z"], 40) }), "y ~ site").covariates ==> ["sitey", "sitez"]
        linear(t, "y ~ agee") !! did you mean `age`"#,
    );
    assert!(notebook.output().contains("`y` has a code for missing (-9) in 1 row"));
}

#[test]
fn people_are_matched_by_id_and_the_rest_are_reported() {
    let notebook = Notebook::with(STUDY);
    notebook.close(
        r#"linear(sample(t), "y ~ age").table.beta"#,
        &notebook.numbers(r#"linear(t, "y ~ age").table.beta"#),
        0.0,
    );
    notebook.check(
        r#"let other = t; other.IID[0] = "p1"; linear(other, "y ~ 1").excluded.reason ==> ["not in the table", "not genotyped"]
        other.IID[0] = "P2"; linear(other, "y ~ 1") !! has several rows
        linear(derive(t, #{ IID: 1..=120 }), "y ~ 1") !! no id matches: the genotypes have `P1`
        linear(without(t, "IID"), "y ~ 1") !! no column of ids"#,
    );
    assert!(notebook.output().contains("1 person in the table but not genotyped: `p1`"));
}

#[test]
fn the_scale_of_a_covariate_does_not_matter() {
    let notebook = Notebook::with(STUDY);
    notebook.run("let vast = derive(t, #{ age: 1e9 + 1e6 * t.age })");
    notebook.close(
        r#"linear(vast, "y ~ age").table.beta"#,
        &notebook.numbers(r#"linear(t, "y ~ age").table.beta"#),
        1e-11,
    );
    notebook.close("logistic_beta(vast, #{})", &notebook.numbers("logistic_beta(t, #{})"), 1e-9);
}

#[test]
fn codes_for_missing_are_known_wherever_a_column_comes_from() {
    Notebook::with(STUDY).check(
        r#"t.y[0] = -9; association(set_samples(g, select(t, ["IID", "y"])), select(t, "IID"), "y ~ 1", #{ family: "gaussian" }).n ==> 119
        linear(derive(t, #{ site: rep(["-9", "a", "b"], 40) }), "age ~ site").covariates ==> ["siteb"]
        linear(derive(t, #{ sex: rep([0, 1, 2], 40) }), "age ~ sex").n ==> 80
        association(g, derive(t, #{ PC1: t.age }), "y ~ PC1", #{ family: "gaussian", pcs: pca(g, #{ components: 1 }) }) !! its own `PC1`"#,
    );
}

#[test]
fn chromosomes_keep_their_meaning_and_are_written_whole() {
    let folder = Folder::new();
    let rows = [
        "23 1e+05 a A C GT 0/1 0/0",
        "24 5 b A C GT 0/1 0/0",
        "25 7 c A C GT 0/1 0/0",
        "23 200000 d A C GT 0/1 0/0",
        "27 5 e A C GT 0/1 0/0",
    ];
    reading(&folder, "cow.vcf", vcf("p q", &rows))
        .check(r#"read_vcf(path).variants.chromosome ==> ["23", "24", "25", "23", "27"]"#);
    reading(&folder, "own.vcf", vcf("p q", &rows[..4])).check(
        r#"let g = read_vcf(path); write_plink(g, path + ".set"); read_plink(path + ".set").variants.id ==> ["a", "d", "b", "c"]
        write_vcf(g, path); read_vcf(path).variants.id ==> ["c", "a", "d", "b"]"#,
    );
}
