//! The desktop app: a window and a tray icon on the Kitbag that owns the home, which is this process unless another
//! came first.

// Otherwise Windows opens a console beside the window.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod instance;
mod messages;
mod owner;
mod shell;
mod size;
mod tray;
#[cfg(target_os = "linux")]
mod webkit_gtk;
mod window;

use std::{error::Error, process::ExitCode};

use kitbag_core::{
    desktop::{BACKGROUND, HOME},
    home::Home,
    ids::digest,
};
use kitbag_os::{desktop::has_display, files::create_private_dir};

use crate::{
    instance::Instance,
    messages::{Mailbox, Message},
    owner::Owner,
    shell::Shell,
};

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    draw_without_opengl();
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let (home, wants_window) = arguments()?;
    if !has_display() {
        return Err("There is no display to open a window on. `kitbag serve` runs Kitbag without one.".into());
    }
    let (mailbox, messages) = Mailbox::new();
    let on_launch = mailbox.clone();
    let instance = match Instance::claim(&home, move || on_launch.send(Message::Open)) {
        Ok(Some(instance)) => Some(instance),
        Ok(None) if wants_window => return Ok(instance::ask_for_window(&home)?),
        Ok(None) => return Ok(()),
        // If the home cannot be written, starting fails too, and the window says why.
        Err(_) => None,
    };
    // First, so that Kitbag starts while the toolkit does.
    let owner = Owner::start(home.clone(), mailbox.clone());

    let mut context = tauri::generate_context!();
    // The identifier names the web view's cache folder.
    context.config_mut().identifier += &format!(".home-{}", fingerprint(&home));
    let app = tauri::Builder::default().build(context)?;
    mailbox.deliver_to(app.handle().clone());

    let mut shell = Shell::new(app.handle().clone(), &home, owner, instance, mailbox, wants_window);
    app.run(move |_, event| {
        shell.on_event(&event);
        // Other events can come while Tauri is in the middle of a change to a window.
        if matches!(event, tauri::RunEvent::Ready | tauri::RunEvent::MainEventsCleared) {
            messages.try_iter().for_each(|message| shell.on_message(message));
        }
    });
    Ok(())
}

/// Text and forms need no OpenGL, and where it is emulated it doubles the work of opening the window. WebKitGTK has a
/// setting for this too, but its page crashes if that is changed once Tauri has made the view.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the environment can only be changed while there is one thread")]
fn draw_without_opengl() {
    const VARIABLE: &str = "WEBKIT_DISABLE_COMPOSITING_MODE";
    if std::env::var_os(VARIABLE).is_none() {
        // SAFETY: `main` does this first, before it starts any thread.
        unsafe { std::env::set_var(VARIABLE, "1") };
    }
}

/// The home, and whether to open the window.
fn arguments() -> Result<(Home, bool), Box<dyn Error>> {
    let (mut args, mut home, mut wants_window) = (std::env::args_os().skip(1), None, true);
    let usage = || format!("Usage: kitbag-desktop [{BACKGROUND}] [{HOME} FOLDER]");
    while let Some(arg) = args.next() {
        match arg.to_str() {
            Some(BACKGROUND) => wants_window = false,
            Some(HOME) => home = Some(Home::at(args.next().filter(|folder| !folder.is_empty()).ok_or_else(usage)?)?),
            _ => return Err(usage().into()),
        }
    }
    Ok((home.map_or_else(Home::locate, Ok)?, wants_window))
}

/// The same for every path that leads to this home.
fn fingerprint(home: &Home) -> String {
    let folder = home.folder();
    // Only a folder that exists has a real path. If it cannot be made, starting fails too, and says why.
    let real = create_private_dir(folder).and_then(|()| folder.canonicalize()).unwrap_or_else(|_| folder.to_owned());
    digest(&real.to_string_lossy())[..12].to_owned()
}
