//! A Tauri window with next to nothing in it, which `bench/window.mjs` times beside the desktop app.

use std::error::Error;

use tauri::{WebviewUrl, WebviewWindowBuilder, http::Response};

/// Just enough to see that it has been drawn.
const PAGE: &[u8] = b"<!doctype html><h1>An empty window</h1>";

fn main() -> Result<(), Box<dyn Error>> {
    let app =
        tauri::Builder::default().register_uri_scheme_protocol("empty", |_, _| Response::new(PAGE)).setup(|app| {
            let page = WebviewUrl::CustomProtocol("empty://localhost/index.html".parse()?);
            WebviewWindowBuilder::new(app, "empty", page).inner_size(1120.0, 780.0).center().build()?;
            Ok(())
        });
    Ok(app.run(tauri::generate_context!())?)
}
