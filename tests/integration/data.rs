//! Vectors, tables and text. Expected values are by hand.

use crate::support::{Notebook, check};

#[test]
fn vectors() {
    check(
        r#"
        [1, 2, 3] * 2 + [10, 20, 30] ==> [12, 24, 36]
        let z = vector([3, -1, 2]); [z[z > 0], z[order(z)], cumsum(z), diff(z), rank(z), z[1..]] ==> [[3, 2], [-1, 2, 3], [3, 2, 4], [-4, 3], [3, 1, 2], [-1, 2]]
        let z = vector([3, -1, 2]); z[z < 0] = 0; z ==> [3, 0, 2]
        [mean([1, 2, 6]), median([5, 1, 3, 10]), var([1, 2, 6]), prod([2, 3]), which_max([1, 3, 3])] ==> [3, 4, 7, 6, 1]
        quantile([1, 2, 3, 4, 5], [0, 0.125, 1]) ==> [1, 1.5, 5]
        [mean([1, NA]), mean([1, NA], #{ drop_missing: true }), max([1, NA]), median([NA, 1, 2])] ==> [null, 1, null, null]
        [sort([2, NA, 1]), sort([2, NA, 1], #{ descending: true })] ==> [[1, 2, null], [2, 1, null]]
        let z = [1, NA]; z[z > 0] !! the condition is NA at position 1
        [all([true, NA]), any([true, NA]), all([false, NA])] ==> [null, true, false]
        [seq(0, 0.4, 0.1), seq(1, 0, -0.5), seq(0, 1, #{ length: 3 })] ==> [[0, 0.1, 0.2, 0.3, 0.4], [1, 0.5, 0], [0, 0.5, 1]]
        [rep([3, 0], [1, 2]), rep([1, 2], 2), rep([1, 2], #{ each: 2 })] ==> [[3, 0, 0], [1, 2, 1, 2], [1, 1, 2, 2]]
        [concat([1], 2, 3..5), ifelse([1, NA, 3] > 2, "y", "n"), bin([0, 1, 2, 3], [0, 1, 2])] ==> [[1, 2, 3, 4], ["n", null, "y"], [0, 1, 1, null]]
        [round(2.5), round(0.125, 2), signif(123456, 2), choose(40, 12), factorial(10)] ==> [2, 0.12, 120000, 5586853480, 3628800]
        [log_sum_exp([-1000, -inf]), cor([1, 2, 3], [1, 4, 9], #{ method: "spearman" })] ==> [-1000, 1]
        [format(1.4294, 2), format(0.005148, 2, #{ style: "scientific" }), format(0.25, 0, #{ style: "percent" })] ==> ["1.43", "5.15e-3", "25%"]
        max([]) !! no values
        zeros(1e12) !! out of memory
        rep(1, 1e15) !! out of memory
        "#,
    );
}

#[test]
fn tables() {
    Notebook::with(r#"let t = table(#{ id: [1, 2, 3], sex: ["M", "F", "M"], age: [40, 30, 20] });"#).check(
        r#"
        [t["age"], t.AGE, t[1]] ==> [[40, 30, 20], [40, 30, 20], {"id": 2, "sex": "F", "age": 30}]
        t["aeg"] !! did you mean `age`?
        [t[t.age > 25].id, filter(t, |row| row.sex == "M").id, sort(t, ["sex", "age"]).id] ==> [[1, 2], [1, 3], [2, 3, 1]]
        derive(t, #{ half: |row| row.age / 2, more: |row| row.half + 1 }).more ==> [21, 16, 11]
        summarise(t, "sex", |g| #{ n: len(g), age: mean(g.age) }) ==> [{"sex": "F", "n": 1, "age": 30}, {"sex": "M", "n": 2, "age": 30}]
        join(t, table(#{ id: [3, 1], g: [2, 0] }), "id", #{ how: "left" }).g ==> [0, null, 2]
        join(t, table(#{ id: ["1"] }), "id") !! numbers in the first table and text in the second
        let u = t; u[0].age = 1; u.push(#{ id: 4, sex: "F", age: NA }); [u.age, t.age] ==> [[1, 30, 20, null], [40, 30, 20]]
        table(#{ a: [1, 2], b: [1, 2, 3] }) !! column `b` has 3 values
        tally(t.sex) ==> [{"value": "F", "count": 1}, {"value": "M", "count": 2}]
        combinations(#{ a: [1, 2], b: [3, 4] }).b ==> [3, 4, 3, 4]
        replicate(2, |i| #{ i: i }).i ==> [0, 1]
        to_json([0.1 + 0.2, NA, inf, -inf, NaN]) ==> "[0.30000000000000004,null,\"inf\",\"-inf\",\"nan\"]"
        "#,
    );
}

#[test]
fn a_join_says_what_it_left_out() {
    let notebook = Notebook::with("let t = join(table(#{ id: [1, 2, 3] }), table(#{ id: [1] }))");
    assert!(notebook.output().contains("left out 2 rows"));
}
