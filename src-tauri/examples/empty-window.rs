//! A Tauri window with next to nothing in it, which `bench/window.mjs` times beside the desktop app.

use std::error::Error;

use tauri::{WebviewUrl, WebviewWindowBuilder};

fn main() -> Result<(), Box<dyn Error>> {
    let app = tauri::Builder::default().setup(|app| {
        // One small picture from inside the program, so that there is something to see drawn.
        let page = WebviewUrl::App("icon.svg".into());
        WebviewWindowBuilder::new(app, "empty", page).inner_size(1120.0, 780.0).center().build()?;
        Ok(())
    });
    Ok(app.run(tauri::generate_context!())?)
}
