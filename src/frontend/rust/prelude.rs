// Compiled by evcxr ahead of the first `%%rust` cell, after a constant `PUNNETT_EXCHANGE` with the path of a file.

/// Asks the kernel, whose answer is empty or else an error. The first line ends whatever was left open.
fn punnett_ask(request: &str) {
    println!("\u{1}\nEVCXR_INPUT_REQUEST:{request}");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).expect("the kernel answers");
    assert!(answer.trim().is_empty(), "{}", answer.trim());
}

fn punnett_name(name: &str) -> &str {
    assert!(name.chars().all(|c| c.is_alphanumeric() || c == '_'), "{name:?} cannot be the name of a variable");
    name
}

/// A variable of the script.
fn get<T: serde::de::DeserializeOwned>(name: &str) -> T {
    punnett_ask(&format!("get {}", punnett_name(name)));
    let bytes = std::fs::read(PUNNETT_EXCHANGE).expect("the kernel has written it");
    rmp_serde::from_slice(&bytes).unwrap_or_else(|cause| {
        panic!("`{name}` is not a `{}`: {cause}\nhint: NA needs an `Option`", std::any::type_name::<T>())
    })
}

/// Gives a variable of the script this value.
fn set(name: &str, value: impl serde::Serialize) {
    let bytes = rmp_serde::to_vec_named(&value).unwrap_or_else(|cause| panic!("`{name}`: {cause}"));
    std::fs::write(PUNNETT_EXCHANGE, bytes).expect("the kernel's folder can be written");
    punnett_ask(&format!("set {}", punnett_name(name)));
}

/// evcxr carries on after a panic, but a notebook has to stop there.
fn punnett_start() {
    std::panic::set_hook(Box::new(|panic| {
        let _ = std::fs::write(PUNNETT_EXCHANGE, panic.payload_as_str().unwrap_or("unknown cause"));
        punnett_ask("panic");
    }));
}
