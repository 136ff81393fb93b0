//! What the web view needs on Linux, and Tauri has no setting for.

use std::{fs, time::Duration};

use gtk::prelude::{StyleContextExt, WidgetExt};
use rustix::process::{Pid, Signal, getpid, kill_process};
use serde_json::json;
use tauri::{WebviewWindow, webview::PlatformWebview};
use webkit2gtk::{NetworkProxyMode, WebViewExt, WebsiteDataManagerExt};

/// For a closed page to finish its requests.
pub const LAST_REQUESTS: Duration = Duration::from_secs(2);
/// The names of the web view's processes, cut short as the kernel keeps them.
const PROCESSES: [&str; 2] = ["WebKitWebProces", "WebKitNetworkPr"];

/// A new view loads nothing until the event loop turns again, so this is in time for its first request.
pub fn prepare(view: PlatformWebview, window: WebviewWindow) {
    let view = view.inner();
    // Even loopback requests, and the token with them, would go to the system's proxy.
    if let Some(data) = view.website_data_manager() {
        data.set_network_proxy_settings(NetworkProxyMode::NoProxy, None);
    }
    // The page follows the GTK theme, which can be dark on a desktop that tells Tauri nothing.
    if let Some(background) = view.style_context().lookup_color("theme_bg_color") {
        view.set_background_color(&background);
    }
    // WebKitGTK hides dragged files from the page, so the page is told the path. Tauri's own handler would take
    // dragged links from it too.
    view.connect_drag_data_received(move |_, _, _, _, data, _, _| {
        if let Some((path, _)) = data.uris().first().and_then(|uri| gtk::glib::filename_from_uri(uri).ok()) {
            let detail = json!(path.to_string_lossy());
            let _ = window.eval(format!("dispatchEvent(new CustomEvent('filedragenter', {{ detail: {detail} }}))"));
        }
    });
}

/// WebKitGTK keeps its network process after the last view has gone, and has no call to end it. It starts another
/// for the next view, or for a page that is slow to go, so that is ended too.
pub fn end_processes() {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let stats = processes.filter_map(|process| fs::read_to_string(process.path().join("stat")).ok());
    for pid in stats.filter_map(|stat| own_process(&stat)) {
        let _ = kill_process(pid, Signal::TERM);
    }
}

/// `stat` reads `pid (name) state parent …`.
fn own_process(stat: &str) -> Option<Pid> {
    let (pid, rest) = PROCESSES.iter().find_map(|name| stat.split_once(&format!(" ({name}) ")))?;
    let parent = Pid::from_raw(rest.split(' ').nth(1)?.parse().ok()?)?;
    Pid::from_raw(pid.parse().ok()?).filter(|_| parent == getpid())
}
