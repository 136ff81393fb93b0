//! The window. Its page reaches Kitbag over HTTP like any other client, and is allowed no Tauri command.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use kitbag_core::Problem;
use kitbag_os::desktop::open_url;
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use tauri::{
    AppHandle, Manager, Theme, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, Wry,
    webview::{Color, NewWindowResponse},
};
use tokio::sync::Notify;

use crate::size::Size;

/// `--page` in the UI's dark theme.
const DARK_PAGE: Color = Color(0x14, 0x17, 0x16, 0xff);

#[derive(Clone)]
pub enum View {
    Kitbag { origin: String, token: SecretString },
    Problem { problem: Problem, try_again: Arc<Notify> },
}

pub fn open(app: &AppHandle, view: View, size: Size) -> tauri::Result<WebviewWindow> {
    let window = match view {
        View::Kitbag { origin, token } => kitbag_window(app, size, origin, &token)?,
        View::Problem { problem, try_again } => problem_window(app, size, &problem, try_again)?,
    };
    // A web view is white until its page has drawn.
    if window.theme()? == Theme::Dark {
        window.set_background_color(Some(DARK_PAGE))?;
    }
    #[cfg(target_os = "linux")]
    window.with_webview({
        let window = window.clone();
        move |view| crate::webkit_gtk::prepare(view, window)
    })?;
    window.show()?;
    Ok(window)
}

pub fn raise(window: &WebviewWindow) {
    let _ = window.unminimize().and_then(|()| window.set_focus());
}

fn kitbag_window(app: &AppHandle, size: Size, origin: String, token: &SecretString) -> tauri::Result<WebviewWindow> {
    let url = Url::parse(&origin).map_err(tauri::Error::InvalidUrl)?;
    let own = url.origin();
    let (origin, grant) = (json!(origin), json!({ "token": token.expose_secret() }));
    builder(app, size, WebviewUrl::External(url))?
        .initialization_script(format!("if (location.origin === {origin}) window.__KITBAG__ = {grant};"))
        .on_navigation(move |url| {
            let is_own = url.origin() == own;
            if !is_own {
                open_in_browser(url);
            }
            is_own
        })
        .on_document_title_changed(|window, title| drop(window.set_title(&title)))
        .build()
}

fn problem_window(
    app: &AppHandle,
    size: Size,
    problem: &Problem,
    try_again: Arc<Notify>,
) -> tauri::Result<WebviewWindow> {
    builder(app, size, WebviewUrl::App("problem.html".into()))?
        .initialization_script(format!("window.__PROBLEM__ = {};", json!(problem)))
        .on_navigation(move |url| {
            if url.path() == "/try-again" {
                try_again.notify_one();
            }
            url.path() == "/problem.html" && (url.scheme() == "tauri" || url.domain() == Some("tauri.localhost"))
        })
        .build()
}

fn builder(app: &AppHandle, size: Size, url: WebviewUrl) -> tauri::Result<WebviewWindowBuilder<'_, Wry, AppHandle>> {
    static OPENED: AtomicUsize = AtomicUsize::new(0);
    Ok(WebviewWindowBuilder::new(app, format!("window-{}", OPENED.fetch_add(1, Relaxed)), url)
        .title("Kitbag")
        .inner_size(size.width.into(), size.height.into())
        .min_inner_size(Size::SMALLEST.width.into(), Size::SMALLEST.height.into())
        .maximized(size.is_maximized)
        .prevent_overflow()
        .center()
        .visible(false)
        .data_directory(app.path().app_cache_dir()?)
        // WebView2 would save what is typed into forms, keys included.
        .general_autofill_enabled(false)
        // Leaves drops to the page, which takes both bundles and text.
        .disable_drag_drop_handler()
        .on_new_window(|url, _| {
            open_in_browser(&url);
            NewWindowResponse::Deny
        }))
}

/// Anything but a web address is refused.
fn open_in_browser(url: &Url) {
    if let Err(error) = open_url(url.as_str()) {
        eprintln!("Kitbag did not open a link: {error}");
    }
}
