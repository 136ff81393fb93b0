//! Bundles the UI, so that a plain `cargo build` leaves a whole product.

use std::{env, fs, path::Path, process::Command};

#[expect(clippy::disallowed_methods, reason = "this runs in the build, and not in Kitbag")]
fn npm(ui: &Path, args: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program).args(args).current_dir(ui).status();
    assert!(status.expect("Kitbag's interface is built with Node: install it").success(), "npm {args:?} failed");
}

/// npm writes its own copy of the lock file last, so an install that was cut short has none.
fn has_current_packages(ui: &Path) -> bool {
    let modified = |file| fs::metadata(ui.join(file)).and_then(|file| file.modified()).ok();
    modified("node_modules/.package-lock.json") >= modified("package-lock.json")
}

fn main() {
    let variable = |name| env::var(name).expect("cargo sets it");
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).ancestors().nth(3).expect("the workspace").to_owned();
    let ui = root.join("ui");
    // A debug build reads the pages as it runs, so a change to them needs no Rust build.
    let is_release = variable("PROFILE") == "release";
    let pages = if is_release { Path::new(&variable("OUT_DIR")).join("ui") } else { ui.join("dist") };
    println!("cargo::rustc-env=KITBAG_PAGES={}", pages.display());
    println!("cargo::rerun-if-changed=build.rs");
    if is_release {
        for source in ["ui/src", "ui/index.html", "ui/package-lock.json", "ui/vite.config.js", "icons"] {
            println!("cargo::rerun-if-changed={}", root.join(source).display());
        }
    }
    if is_release || !pages.join("index.html").exists() {
        if !has_current_packages(&ui) {
            npm(&ui, &["ci", "--include=dev", "--no-audit", "--no-fund"]);
        }
        npm(&ui, &["exec", "--no", "--", "vite", "build", "--emptyOutDir", "--outDir", &pages.to_string_lossy()]);
    }
}
