//! The d, p, q and r functions, and the random stream.

use crate::support::{Folder, Notebook, project};

#[test]
fn agree_with_r_into_the_far_tails() {
    let (notebook, grid) = (Notebook::new(), std::fs::read_to_string(project("tests/data/distributions.csv")).unwrap());
    let fault = |line: &str| {
        let [name, arguments, options, value] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let arguments: Vec<String> = arguments.split(' ').map(|x| format!("{:e}", x.parse::<f64>().unwrap())).collect();
        let options: String = options.split_whitespace().map(|option| format!("{option}: true,")).collect();
        let (found, expected) = (
            notebook.numbers(&format!("{name}({}, #{{ {options} }})", arguments.join(", ")))[0],
            value.parse::<f64>().unwrap(),
        );
        // An absolute error in a log density is a relative one in the density.
        let floor = if name.starts_with('d') && options.contains("log") { 1e-13 } else { 1e-320 };
        let agrees = found == expected || (found - expected).abs() <= 1e-9 * expected.abs() + floor;
        (!agrees).then(|| format!("{line}: {found:e}"))
    };
    let faults: Vec<String> = grid.lines().skip(1).filter_map(fault).collect();
    assert!(grid.lines().count() > 1500 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn bad_parameters_are_errors_and_missing_ones_stay_missing() {
    crate::support::check(
        "
        dbinom(1, 2, 1.5) !! `prob` must be from 0 to 1
        qnorm(95) !! `p` must be from 0 to 1
        rnorm(3, [1, 2]) !! 2 values, for 3 draws
        [pnorm(NA), pnorm([0, NA]), dbinom([0, 1, 2], 2, 0.5)] ==> [null, [0.5, null], [0.25, 0.5, 0.25]]
        ",
    );
}

/// The largest distance between the draws' distribution function and the true one is below the 0.01% point.
#[test]
fn draws_follow_their_distributions() {
    let laws = [
        "norm(_, 1, 2)",
        "chisq(_, 3)",
        "t(_, 4)",
        "f(_, 3, 9)",
        "binom(_, 2, 0.3)",
        "binom(_, 200, 0.25)",
        "binom(_, 30, 0.95)",
        "pois(_, 3)",
        "pois(_, 500)",
        "beta(_, 0.5, 2)",
        "gamma(_, 0.3, 2)",
        "exp(_, 2)",
        "logis(_, 1, 2)",
        "unif(_, -1, 3)",
        "hyper(_, 10, 20, 8)",
        "hyper(_, 900, 2000, 700)",
    ];
    let notebook = Notebook::with("set_seed(3)");
    for law in laws {
        let call = |prefix: &str, first: &str| format!("{prefix}{}", law.replace('_', first));
        let (draws, points, areas) = (call("r", "40000"), call("q", "seq(0.02, 0.98, 0.04)"), call("p", "at"));
        let distance =
            notebook.numbers(&format!("let x = {draws}; max(map({points}, |at| abs(mean(x <= at) - {areas})))"))[0];
        assert!(distance < 2.23 / 200.0, "{law}: {distance}");
    }
    notebook.close("mean(replicate(20000, || sample(3, 2, #{ weights: [1, 1, 2] })[1] == 2))", &[1.0 / 3.0], 0.015);
    notebook.close("multinomial(1e6, [1, 0, 3]) / 1e6", &[0.25, 0.0, 0.75], 0.002);
}

/// xoshiro256++ seeded by SplitMix64, from their definitions.
fn xoshiro(mut seed: u64) -> [u64; 5] {
    let mut s = [0u64; 4].map(|_| {
        seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (seed ^ (seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    });
    [0; 5].map(|_| {
        let result = s[0].wrapping_add(s[3]).rotate_left(23).wrapping_add(s[0]);
        s = [s[0] ^ s[3] ^ s[1], s[1] ^ s[2] ^ s[0], s[2] ^ s[0] ^ (s[1] << 17), (s[3] ^ s[1]).rotate_left(45)];
        result
    })
}

#[test]
fn the_stream_is_xoshiro() {
    let uniform = |seed| xoshiro(seed).map(|bits| bits as f64 / 2f64.powi(64));
    Notebook::new().close("set_seed(8878); runif(5)", &uniform(8878), 3e-16);
    Notebook::new().close("set_seed(8878, #{ stream: 3 }); runif(5)", &uniform(xoshiro(8878)[0] + 3), 3e-16);
}

/// Stored answers rest on these draws, so `tests/data/stream.json` must never change.
#[test]
fn the_stream_is_pinned_for_any_number_of_threads() {
    let code = std::fs::read_to_string(project("tests/data/stream.rhai")).unwrap();
    let pinned = std::fs::read_to_string(project("tests/data/stream.json")).unwrap();
    for threads in ["1", "3"] {
        assert_eq!(Folder::new().succeeds(&["eval", &code, "--threads", threads]).trim(), pinned.trim());
    }
}
