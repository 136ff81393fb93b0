//! What other threads tell the main one, which alone may touch the window and the tray.

use std::sync::{
    Arc, OnceLock,
    mpsc::{self, Receiver, Sender},
};

use kitbag_core::desktop::Summary;
use tauri::AppHandle;

use crate::window::View;

pub enum Message {
    /// What the window is to hold from now on.
    View(View),
    Summary(Summary),
    /// The person wants the window.
    Open,
    /// The closed window's page has had time to send its last requests.
    #[cfg(target_os = "linux")]
    PageIsDone,
    Exit,
}

/// Takes messages before the app exists, and keeps them until it runs.
#[derive(Clone)]
pub struct Mailbox {
    sender: Sender<Message>,
    app: Arc<OnceLock<AppHandle>>,
}

impl Mailbox {
    pub fn new() -> (Self, Receiver<Message>) {
        let (sender, receiver) = mpsc::channel();
        (Self { sender, app: Arc::default() }, receiver)
    }

    pub fn deliver_to(&self, app: AppHandle) {
        self.app.get_or_init(|| app);
    }

    /// Never waits. Both steps fail only once the app is exiting.
    pub fn send(&self, message: Message) {
        let _ = self.sender.send(message);
        if let Some(app) = self.app.get() {
            // Any task from another thread wakes the event loop. On its own thread, it is awake.
            let _ = app.run_on_main_thread(|| {});
        }
    }
}
