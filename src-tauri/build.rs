use std::env;

fn main() {
    // The window has no capabilities. Unless the pattern is named, Tauri has cargo watch their folder, and a folder
    // that is missing makes every build a rebuild.
    let attributes = tauri_build::Attributes::new().capabilities_path_pattern("capabilities/*");
    tauri_build::try_build(attributes).expect("tauri.conf.json is valid");
    order_code();
}

/// Code that lies side by side takes fewer pages, so a call is quicker and an idle Kitbag smaller.
fn order_code() {
    let variable = |name| env::var(name).unwrap_or_default();
    // Another linker, such as mold, may not understand the script.
    let has_own_linker = env::var_os("RUSTC_LINKER").is_some() || variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if variable("PROFILE") == "release" && variable("TARGET") == "x86_64-unknown-linux-gnu" && !has_own_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/code-order.ld", variable("CARGO_MANIFEST_DIR"));
        println!("cargo::rerun-if-changed=code-order.ld");
    }
}
