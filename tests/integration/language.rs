//! Rhai, corrected.

use serde_json::json;

use crate::support::{Dice, Notebook, check};

#[test]
fn arithmetic_means_what_it_means_on_paper() {
    check(
        r#"
        12 / 40 ==> 0.3
        let n = 12; n /= 40; n ==> 0.3
        [7 div 2, -7 div 2, 7.5 div 2] ==> [3, -4, 3]
        [2^3, 2^3^2, 2**3, 10^-6] ==> [8, 512, 8, 1e-6]
        [2^64 == 18446744073709551616.0, type_of(2^64)] ==> [true, "float"]
        let x = 3; [-x**2, -x^2, (-x)^2, -2^2, 2^-x^2 * 512, 1 -x^2, 2 * -x^2] ==> [-9, -9, 9, -4, 1, -8, -18]
        let v = [3]; let m = #{ a: 3 }; [-v[0]^2, -m.a^2, -abs(3)^2, -(1 + 2)^2] ==> [-9, -9, -9, -9]
        let x = 3; x ^= 2; x ==> 9
        [-7 % 3, 7 % -3, -7.5 % 2] ==> [2, -2, 0.5]
        [log(100.0) == ln(100), log(100, 10), sqrt(4), .5, 1E3] ==> [true, 2, 2, 0.5, 1000]
        let var = 2; let case = 3; var * case ==> 6
        9223372036854775807 + 1 !! too large for an integer
        1 div 0 !! division by zero
        [1 / 0, -1 / 0, 0 / 0, NA + 1] ==> ["inf", "-inf", "nan", null]
        7 // 2 !! `7 div 2`
        let x = 1; x <- 1 !! not assignment
        "5" + 3 !! cannot apply `+`
        "n = " + 3 ==> "n = 3"
        "#,
    );
}

#[test]
fn comparisons_are_exact_or_errors() {
    check(
        r#"
        [1e-20 > 0, 1e-20 == 0, 1e-20 != 0, 1e-20 <= 0, 1e-20 < 2e-20, 1e-20 >= 2e-20] ==> [true, false, true, false, true, false]
        [1e-20 in [0.0], [0.0].contains(1e-20), 2 in [1.0, 2.0]] ==> [false, false, true]
        [sort([2e-20, 1e-20, 0]), max(1e-20, 0)] ==> [[0, 1e-20, 2e-20], 1e-20]
        switch 1e-20 { 0.0 => "zero", _ => "not" } ==> "not"
        switch 4 / 2 { 2 => "two", _ => "not" } ==> "two"
        switch 2 { 2.0 => "two", _ => "not" } ==> "two"
        switch 2.5 { 0..5 => "in", _ => "out" } ==> "in"
        let p = 0.5; 0 < p < 1 !! do not chain
        "5" > 3 !! cannot apply `>`
        "5" == 5 !! cannot apply `==`
        [1.0, -2.0] > 0 ==> [true, false]
        [1, 5] > 0 & [1, 5] < 3 ==> [true, false]
        if [1, 2] > 0 { 1 } !! `all(..)`
        if NA > 0 { 1 } !! the condition is NA
        let x = 1; if x { 1 } !! not true or false
        "#,
    );
}

#[test]
fn containers_are_values() {
    check(
        r#"
        #{ theta: 1 }.thetta !! did you mean `theta`?
        keys(#{ z: 1, a: [2], m: -3, k: #{ y: 1, b: 2 }, f: |a, b| 1, t: "x" }) ==> ["z", "a", "m", "k", "f", "t"]
        [1, 2] + [3, 4] ==> [4, 6]
        let a = [1, 2]; a += [3, 4]; a ==> [4, 6]
        [1, 2] + [3, 4, 5] !! the lengths differ
        let x = 5; x[0] !! cannot be indexed
        [1, 2][-1] !! negative
        [1, 2][2] !! positions run from 0 to 1
        let a = [2, 1]; [reverse(a), a.sort(), a] ==> [[1, 2], [1, 2], [2, 1]]
        let a = [2, 1]; a.sort(); a !! does nothing
        let a = [1]; let b = a; b.push(2); b[0] = 5; [a, b] ==> [[1], [5, 2]]
        let v = zeros(2); fn f(w) { w[0] = 1; w } [f(v), v] ==> [[1, 0], [0, 0]]
        let m = #{ a: [1] }; m.a[0] += 1; m.b = 2; m ==> {"a": [2], "b": 2}
        let c = #{}; for g in ["x", "y", "x"] { c[g] = (c[g] ?? 0) + 1; } c ==> {"x": 2, "y": 1}
        let a = [1, 3]; a.map(|x| x / a.len()) ==> [0.5, 1.5]
        let add = |x| x + 1; add(1) ==> 2
        fn choice(x) { if x > 1 { 1 } else { 2 } + 10 } !! new statement
        fn choice(x) { switch x { 1 => 1, _ => 2 } - (x) } !! new statement
        if true { [1] } else { [2] }[0] !! new statement
        let m = #{ a: 1 }; for (k, v) in m { } !! not the map's value
        for (x, y) in zip([1], [2]) { } !! not the pair's
        for row in [#{ a: 1 }] { row.a = row.a * 2; } !! is a copy
        fn grow(x) { for i in 0..2 { x.push(i); } } !! is a copy
        let t = table(#{ Age: [1], ID: [1] }); t.age = t.age * 2; t.id += 1; t ==> [{"Age": 2, "ID": 2}]
        [#{ a: 2, b: 6 } / 8, [1, 2] * [2], pchisq(0, #{ df: 1, upper: true })] ==> [{"a": 0.25, "b": 0.75}, [2, 4], 1]
        let total = 0; for i in 0..3 { let total = total + i; } !! remove `let`
        "#,
    );
}

#[test]
fn control_flow_works() {
    check(
        r#"
        let s = 0; for (x, i) in [5, 6, 7] { if i == 1 { continue; } s += x; } s ==> 12
        let n = 0; while true { n += 1; if n == 3 { break; } } do { n += 1; } until n > 5; n ==> 6
        fn fact(n) { if n < 2 { return 1; } n * fact(n - 1) } fact(10) ==> 3628800
        fn counter() { let n = 0; || { n += 1; n } } let c = counter(); c(); c() ==> 2
        let r = 0; try { throw #{ code: 7 }; } catch (e) { r = e.code; } r ==> 7
        let r = ""; try { [1][3] } catch (e) { r = e.message; } r ==> "there is no position 3 among 1 element"
        let x = 2; `a ${x / 4} ${if x > 1 { 'b' } else { 'c' }}` ==> "a 0.5 b"
        fn down(n) { down(n + 1) } down(0) !! calls deep
        let again = |n| again(n + 1); try { again(0) } catch { 1 } !! calls deep
        "#,
    );
    let sum = vec!["x"; 500].join(" + ");
    assert_eq!(Notebook::new().run(&format!("fn f(x) {{ {sum} }} f(1)")), json!(500));
    assert!(
        Notebook::new()
            .attempt(&format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000)))
            .unwrap_err()
            .contains("nested too deeply")
    );
}

#[test]
fn later_cells_see_the_latest_definitions() {
    check(
        r#"
        fn f(x) { x + 1 } let g = |x| f(x); g(1) ==> 2
        fn f(x) { x + 10 } g(1) ==> 11
        let data = [1]; let total = || sum(data); fn size() { len(data) } total() ==> 1
        let data = [2, 3]; [total(), size()] ==> [5, 2]
        const K = 1; let k = || K; k() ==> 1
        const K = 2; k() ==> 2
        K = 3 !! constant
        fn f(x, y) { x + y } f(1) !! takes 2 arguments
        let deep = |n| if n == 0 { 0 } else { 1 + deep(n - 1) }; deep(3000) ==> 3000
        let mean = mean([1, 3]); mean([mean, 4]) ==> 3
        "#,
    );
}

#[test]
fn imports_outlive_their_cell() {
    let folder = crate::support::Folder::new();
    let path = folder.write("helpers.rhai", "const K = 2; fn twice(x) { K * x }");
    let notebook = Notebook::with(&format!("import {path:?} as helpers;"));
    notebook.check("[helpers::twice(4), helpers::K] ==> [8, 2]");
}

#[test]
fn an_error_points_into_the_cell_that_holds_the_fault() {
    let notebook = Notebook::new();
    notebook.session.evaluate("cell 1", "fn odds(p) {\n    -p^2 / (1 - prob)\n}").unwrap();
    let expected = "\
error: unknown variable `prob`
 --> cell 1:2:17
2 |     -p^2 / (1 - prob)
  |                 ^^^^
  called from cell:1:5
1 | 1 + odds(.5)
  |     ^^^^
hint: give it a value first, with `let prob = ...;`";
    assert_eq!(notebook.attempt("1 + odds(.5)").unwrap_err(), expected);
}

#[test]
fn errors_give_a_way_forward() {
    check(
        r#"
        pchisqq(1, 1) !! did you mean `pchisq`?
        pchisq(1) !! call it as `pchisq(q, df
        pchisq(1, 1, #{ uper: true }) !! did you mean `upper`?
        pchisq(1, 1, upper = true) !! options go last
        c(1, 2) !! square brackets
        let x = TRUE; !! write `true`
        2 p !! to multiply
        x = 1 !! `let x = ...;`
        1:10 !! a range is
        # comment !! comments start with
        sqrt("a") !! expected a number
        "#,
    );
}

#[test]
fn a_script_gives_the_same_as_its_lines() {
    let pieces = [
        "let a = a + 1;",
        "fn f(x) { x + a }",
        "fn f(x) { x * b }",
        "let g = |x| f(x) - b;",
        "b = g(2) / 3;",
        "v.push(f(a));",
        "for i in 0..3 { a += i; }",
        "let b = runif(1)[0];",
        "let v = map(v, g);",
        "if a > b { a = b; } else { b = a / 2; }",
    ];
    let start = "set_seed(1); let a = 1; let b = 2; let v = []; fn f(x) { x } let g = |x| x;";
    let mut dice = Dice(1);
    for _ in 0..100 {
        let lines: Vec<&str> = [start].into_iter().chain((0..12).map(|_| dice.pick(&pieces))).collect();
        let typed = Notebook::new();
        lines.iter().for_each(|line| drop(typed.run(line)));
        assert_eq!(
            typed.run("[a, b, v, g(1)]"),
            Notebook::new().run(&format!("{}\n[a, b, v, g(1)]", lines.join("\n"))),
            "{lines:#?}"
        );
    }
}

#[test]
fn no_jumble_of_tokens_panics() {
    let words: Vec<&str> = r##"x f ( ) [ ] { } #{ , ; : . .. - ^ ** / | || = == 1 .5 2. "s" 's' ` ${ é 🧬 let fn if else for in switch => // /* # ?? ?. :: try catch"##.split(' ').collect();
    let (notebook, mut dice) = (Notebook::with("let x = [1, 2]; fn f(a) { a }"), Dice(2));
    for _ in 0..5000 {
        let code: String = (0..1 + dice.below(9)).flat_map(|_| [dice.pick(&words), dice.pick(&["", " "])]).collect();
        assert!(!notebook.attempt(&code).is_err_and(|error| error.contains("internal error")), "{code}");
        let cursor = code.floor_char_boundary(dice.below(code.len() + 1));
        assert!(code.get(notebook.session.complete(&code, cursor).range).is_some(), "{code}");
        notebook.session.inspect(&code, cursor);
    }
}

#[test]
fn completion_knows_its_context() {
    let notebook = Notebook::with("let people = table(#{ age: [1], sex: ['F'] }); let link = lod_counts(1, 9);");
    let choices = |code: &str| {
        notebook.session.complete(code, code.len()).choices.into_iter().map(|choice| choice.text).collect::<Vec<_>>()
    };
    assert_eq!(choices("1 + pchi"), ["pchisq"]);
    assert_eq!(choices("peo"), ["people"]);
    assert_eq!(choices("link.sup"), ["support"]);
    assert_eq!(choices("link.table.th"), ["theta"]);
    assert_eq!(choices("people[\"a"), ["age"]);
    assert_eq!(choices("pnorm(1, #{ log: true, up"), ["upper"]);
    assert_eq!(choices("hwe_test(x, #{ method: \"ch"), ["chisq"]);
}
