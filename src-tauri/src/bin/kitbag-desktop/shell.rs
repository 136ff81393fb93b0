//! When there is a window and when there is not. The app outlives its window, until the person quits.

use kitbag_core::home::Home;
use tauri::{AppHandle, RunEvent, WebviewWindow, WindowEvent};

use crate::{
    instance::Instance,
    messages::{Mailbox, Message},
    owner::{Owner, Stop},
    size::SizeFile,
    tray::{self, Choice, Tray},
    window::{self, View},
};

pub struct Shell {
    app: AppHandle,
    owner: Owner,
    instance: Option<Instance>,
    mailbox: Mailbox,
    size: SizeFile,
    tray: Tray,
    /// `None` until Kitbag has started, or has failed to.
    view: Option<View>,
    window: Option<WebviewWindow>,
    wants_window: bool,
    is_exiting: bool,
}

impl Shell {
    pub fn new(
        app: AppHandle,
        home: &Home,
        owner: Owner,
        instance: Option<Instance>,
        mailbox: Mailbox,
        wants_window: bool,
    ) -> Self {
        let (size, tray) = (SizeFile::of(home), Tray::default());
        Self { app, owner, instance, mailbox, size, tray, view: None, window: None, wants_window, is_exiting: false }
    }

    pub fn on_message(&mut self, message: Message) {
        match message {
            _ if self.is_exiting => {}
            Message::View(view) => {
                // With no window, nothing would tell the person that their bots have no abilities.
                self.wants_window |= matches!(view, View::Problem { .. });
                self.view = Some(view);
                self.replace_window();
            }
            Message::Summary(summary) => self.tray.show(&self.app, summary),
            Message::Open => self.open(),
            #[cfg(target_os = "linux")]
            Message::PageIsDone if self.window.is_none() => crate::webkit_gtk::end_processes(),
            #[cfg(target_os = "linux")]
            Message::PageIsDone => {}
            Message::Exit => self.exit(),
        }
    }

    pub fn on_event(&mut self, event: &RunEvent) {
        match event {
            RunEvent::WindowEvent { event: WindowEvent::CloseRequested { .. }, .. } => self.on_close(),
            // The last window has gone.
            RunEvent::ExitRequested { code: None, api, .. } if !self.is_exiting => api.prevent_exit(),
            #[cfg(target_os = "macos")]
            RunEvent::Reopen { .. } => self.mailbox.send(Message::Open),
            RunEvent::Exit => {
                self.leave();
                self.owner.join();
            }
            _ => match tray::choice(event) {
                Some(Choice::Open) => self.mailbox.send(Message::Open),
                Some(Choice::Quit) => self.owner.stop(Stop::AnyOwner),
                None => {}
            },
        }
    }

    fn open(&mut self) {
        self.wants_window = true;
        match &self.window {
            Some(window) => window::raise(window),
            None => self.replace_window(),
        }
    }

    /// A window's first script cannot be changed, so a new view takes a new window.
    fn replace_window(&mut self) {
        let Some(view) = self.view.clone().filter(|_| self.wants_window) else { return };
        let earlier = self.take_window();
        match window::open(&self.app, view, self.size.read()) {
            Ok(window) => self.window = Some(window),
            Err(error) => {
                eprintln!("Kitbag could not open its window: {error}");
                self.app.exit(1);
            }
        }
        let _ = earlier.map(|window| window.destroy());
    }

    fn take_window(&mut self) -> Option<WebviewWindow> {
        self.window.take().inspect(|window| self.size.remember(window))
    }

    fn on_close(&mut self) {
        self.wants_window = false;
        self.take_window();
        if matches!(self.view, Some(View::Problem { .. })) {
            self.leave();
        }
        #[cfg(target_os = "linux")]
        {
            let mailbox = self.mailbox.clone();
            std::thread::spawn(move || {
                std::thread::sleep(crate::webkit_gtk::LAST_REQUESTS);
                mailbox.send(Message::PageIsDone);
            });
        }
    }

    /// The window goes first, or it would stand frozen while the servers stop.
    fn exit(&mut self) {
        if self.leave().is_none_or(|window| window.destroy().is_err()) {
            self.app.exit(0);
        }
    }

    /// Gives the window, if one is open.
    fn leave(&mut self) -> Option<WebviewWindow> {
        self.is_exiting = true;
        // Servers take a moment to stop, and a launch in that moment must get a window of its own.
        self.instance = None;
        self.take_window()
    }
}
