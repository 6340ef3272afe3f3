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
