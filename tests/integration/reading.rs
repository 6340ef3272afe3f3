//! Files as people save them.

use serde_json::{Value, json};

use crate::support::{Folder, Notebook};

fn read(name: &str, contents: impl AsRef<[u8]>, code: &str) -> Result<Value, String> {
    let folder = Folder::new();
    Notebook::new().attempt(&code.replace("PATH", &format!("{:?}", folder.write(name, contents))))
}

const COLUMNS: &str = r#"let t = read_table(PATH); [t["id"], t["height"], t["sex"]]"#;

fn expected() -> Value {
    json!([["a1", "a2", "a3"], [1.75, null, 1.6], ["M", "F", "F"]])
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "id,height,sex\na1,1.75,M\na2,NA,F\na3,1.6,F\n";
    let european = clean.replace(',', ";").replace('.', ",");
    let everything = format!(
        "\u{feff}Study 1;;\n;;\n{}\n;;\n",
        european.replace("id;height;sex", "ID;Height;SEX").replace("a2", "\na2")
    )
    .replace('\n', "\r\n");
    let forms = [
        clean.to_owned(),
        european,
        everything,
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\n\n"),
        format!("Heights, by visit\n\n{clean}"),
        clean.replace(',', "\t"),
        clean.replace(',', " , "),
        clean.replace("NA", ""),
        format!("{clean}Total,3.35,\n"),
        clean.replace("sex\n", "sex\n,(m),\n"),
        format!("sep=|\n{}", clean.replace(',', "|")),
    ];
    for form in forms {
        assert_eq!(read("t.csv", &form, COLUMNS), Ok(expected()), "{form}");
    }
    assert_eq!(read("t.txt", clean.replace(',', "   "), COLUMNS), Ok(expected()));
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("t.csv", utf16, COLUMNS), Ok(expected()));
}

#[test]
fn a_list_is_not_a_decimal_comma() {
    let found = read("t.tsv", "depths\tbeta\n12,15\t2.125\n3,4\t-9.0\n", "read_table(PATH, #{ missing: -9 })");
    assert_eq!(found, Ok(json!([{ "depths": "12,15", "beta": 2.125 }, { "depths": "3,4", "beta": null }])));
}

#[test]
fn a_workbook_reads_like_its_text() {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "Study 1").unwrap().write_row(2, 0, ["ID", "Height", "Sex"]).unwrap();
    sheet.write_column(3, 0, ["a1", "a2", "a3"]).unwrap().write_column(3, 2, ["M", "F", "F"]).unwrap();
    sheet.write(3, 1, 1.75).unwrap().write(5, 1, 1.6).unwrap();
    assert_eq!(read("t.xlsx", book.save_to_buffer().unwrap(), COLUMNS), Ok(expected()));
}

#[test]
fn an_ambiguous_or_broken_table_names_the_cause() {
    for (contents, cause) in [
        (&b"id;count\na;1,234\nb;2,500\n"[..], "decimal"),
        (b"id,x\na,1\nb,2,3\nc,4\n", "line 3"),
        (b"id,x,x\na,1,2\n", "`x`"),
        (b"id,x\n\xe9,1\n", "line 2 is not UTF-8"),
        (b"id,x\n\"a,1\nb,2\n", "line 2"),
        (b"", "empty"),
        (b"A,725\nB,258\nO,1073\n", "header: false"),
    ] {
        let outcome = read("t.csv", contents, "read_table(PATH)");
        assert!(outcome.as_ref().is_err_and(|error| error.contains(cause)), "{cause}: {outcome:?}");
    }
}

#[test]
fn what_is_written_reads_back_and_runs_nothing() {
    let folder = Folder::new();
    let code = r#"let t = table(#{ id: ["007", "=1+1", "a,\"b\"\nc"], x: [0.1 + 0.2, NA, -1e-300], ok: [true, false, NA] });
        write_csv(t, "t.csv"); identical(read_table("t.csv"), t)"#;
    assert_eq!(folder.succeeds(&["eval", code]), "true\n");
    assert!(folder.read("t.csv").contains("\n'=1+1,"));
}

#[test]
fn a_pedigree_reads_the_same_in_every_format() {
    let code = "let f = read_pedigrees(PATH)[0]; [f.ids, f.father, f.sex, f.affected]";
    let expected = json!([["01", "1", "3"], [null, null, "01"], ["male", "female", "female"], [false, null, true]]);
    for (name, contents) in [
        ("f.csv", "family,id,father,mother,sex,affected\nA,01,,,M,no\nA,1,,,F,\nA,3,01,1,F,yes\n"),
        (
            "f.csv",
            "Our families\r\n\r\nFID;IID;PAT;MAT;Sex;Phenotype\r\nA;01;0;0;1;1\r\nA;1;0;0;2;0\r\nA;3;01;1;2;2\r\n",
        ),
        ("f.fam", "\"A\" \"01\" NA NA 1 1\nA 1 NA NA 2 NA\nA 3 01 1 2 2\n"),
        ("f.ped", "FID IID PAT MAT SEX PHENO1 age\nA 01 0 0 1 1 50\nA 1 0 0 2 0 48\nA 3 01 1 2 2 9\n"),
        (
            "f.csv",
            "id,father,mother,sex,status,mz_twin\n01,0.0,0.0,M,unaffected,N\n1,0.0,0.0,F,,N\n3,01,1.0,F,affected,N\n",
        ),
        ("f.fam", "A 01 0 0 1 1\nA 1 0 0 2 -9\nA 3 01 1 2 2\n"),
        ("f.ped", "A\t01 . . m 1 4/  1\n\nA 1 0 0 f x 0 0\nA 3 01 1 f 2 1/1\nend\n"),
    ] {
        assert_eq!(read(name, contents, code), Ok(expected.clone()), "{contents}");
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused() {
    for (name, contents, cause) in [
        ("t.csv", "id,x,note\n1,5,\"tall\n2,6,ok\n3,7,\"fine\"\n4,8,ok\n", "line 2 is not closed"),
        ("t.csv", "id,town,x\n1,Leeds,5\n2,\",6\n3,\",7\n4,York,8\n", "line 3 is not closed"),
        ("t.csv", "id,m1\nA,\"120,124\"\nB,\"1,2\"\n", "or a pair"),
        ("t.tsv", "id\tage\tnote\n1\t30\ta\t\n2\t40\tb\textra\n3\t50\tc\t\n", "line 3"),
    ] {
        let outcome = read(name, contents, "read_table(PATH)");
        assert!(outcome.as_ref().is_err_and(|error| error.contains(cause)), "{cause}: {outcome:?}");
    }
    assert_eq!(read("t.csv", "id,x\na,\"1,75\"\nb,\"1,6\"\n", "read_table(PATH).x"), Ok(json!([1.75, 1.6])));
    let address = "id,address,age\n1,\"12 High St, Flat 2\nLeeds, UK\",30\n2,x,40\n";
    assert_eq!(read("t.csv", address, "read_table(PATH).age"), Ok(json!([30, 40])));
    assert_eq!(read("t.txt", "id x\n#1 5\n#2 6\n#3 7\n4 8\n", "read_table(PATH).x"), Ok(json!([5, 6, 7, 8])));
}

/// A folder with a trio typed at two markers, of which the child's second genotype is missing.
fn study(files: &[(&str, &str)], code: &str) -> Result<Value, String> {
    let folder = Folder::new();
    folder.write("s.ped", "A 1 0 0 1 2 1 2 1 2\nA 2 0 0 2 1 1 1 1 2\nA 3 1 2 2 2 1 2 000 -9\n");
    files.iter().for_each(|(name, contents)| drop(folder.write(name, contents)));
    Notebook::new().attempt(&code.replace("\"s", &format!("\"{}", folder.path("s").display())))
}

#[test]
fn a_map_is_read_by_its_heading_and_its_units() {
    let by_sex = "let map = read_merlin(\"s\").map; [map.position[1], map.male[1], map.female[1]]";
    let merlin = |map, code| study(&[("s.dat", "A ill\nM a\nM b\n"), ("s.map", map)], code);
    for map in [
        "1 a 0 0 0\n1 b 10 15 5\n",
        "CHR MARKER POS MALE FEMALE\n1 a 0 0 0\n1 b 10 5 15\n",
        "CHR MARKER FEMALE_POSITION MALE_POSITION\n1 a 0 0\n1 b 15 5\n",
        "CHR MARKER FEMALE MALE\n1 a 0 0\n1 b 15,000 5,000\n",
    ] {
        assert_eq!(merlin(map, by_sex), Ok(json!([10, 5, 15])), "{map}");
    }
    assert_eq!(merlin("1 a 0\n1 b 1\n", "read_merlin(\"s\").frequencies.allele"), Ok(json!(["1", "2", "1", "2"])));
    assert!(merlin("1 a 500000\n1 b 1500000\n", by_sex).is_err_and(|error| error.contains("base pairs")));
    for map in ["1 a 0.5\n1 b 1.5\n", "1 a 500000\n1 b 1500000\n", "1 a 0 500,000\r1 b 0 1,500,000\r"] {
        assert_eq!(study(&[("s.map", map)], "read_ped(\"s\").map.position"), Ok(json!([0.5, 1.5])), "{map}");
    }
}

#[test]
fn no_line_of_a_linkage_or_model_file_is_passed_over() {
    let loci = "3 0 0 5\n0 0 0 0\n1 2 3\n1 2\n0.99 0.01\n1\n0 1 1\n3 2\n0.3 0.7\n3 2\n0.4 0.6\n0 0\n";
    let gap = |line: &str| {
        let data = format!("{loci}{line}\n1 0.1 0.45\n");
        study(&[("s.dat", &data)], "round(read_linkage(\"s.ped\", \"s.dat\").map.position[1], 4)")
    };
    for line in ["0.1 0.2", "0,1 0,2", "0.1, 0.2", "0.1\n0.2", "0.1 0.2 1:12345"] {
        // Haldane: -50 ln(1 - 2 * 0.2).
        assert_eq!(gap(line), Ok(json!(25.5413)), "{line}");
    }
    for (line, cause) in [("0.1", "too few"), ("0.1,0.2", "not a number"), ("0.1 -0.2", "negative")] {
        assert!(gap(line).is_err_and(|error| error.contains(cause)), "{line}");
    }
    let models = read("m.model", "ill 0,01 0,0,1 recessive\nill 0.001 0,1,1 dominant\n", "read_disease_model(PATH)");
    assert!(models.is_err_and(|error| error.contains("line 1")));
}

#[test]
fn no_person_is_dropped_in_silence() {
    let folder = Folder::new();
    folder.write("f.fam", "#1 1 0 0 1 2\nB 1 0 0 1 2\n");
    let errors = folder.command(&["eval", "read_pedigrees(\"f.fam\")"]).output().unwrap().stderr;
    assert!(String::from_utf8(errors).unwrap().contains("line 1 and 0 more like it"));

    folder.write("hw.rhai", "assignment(#{});\n// %%\nlet done = true;\nquestion(\"done\");");
    folder.write("roster.csv", "ID number,section\nalee,1\nbo,2\nsum,1\n");
    folder.succeeds(&["homework", "build", "hw.rhai", "--out", "out", "--roster", "roster.csv"]);
    assert!(folder.path("out/student/sum").exists());
}
