//! The tray icon: how Kitbag is, what waits for the person, and the ways to open it and to quit.

use kitbag_core::desktop::Summary;
use tauri::{
    AppHandle, RunEvent, Wry,
    image::Image,
    include_image,
    menu::{Menu, MenuBuilder, MenuItemBuilder},
    tray::{MouseButton, MouseButtonState, TrayIcon, TrayIconBuilder, TrayIconEvent},
};

const QUIET: Image = include_image!("../icons/tray.png");
const WAITING: Image = include_image!("../icons/tray-waiting.png");
const QUIT: &str = "quit";
const OPEN: &str = "open";
const MOST_CARDS: usize = 5;
const LONGEST_LINE: usize = 60;
/// As the system's own icons do.
const CLICK_SHOWS_MENU: bool = cfg!(target_os = "macos");

pub enum Choice {
    Open,
    Quit,
}

pub fn choice(event: &RunEvent) -> Option<Choice> {
    match event {
        RunEvent::MenuEvent(item) if item.id() == QUIT => Some(Choice::Quit),
        RunEvent::MenuEvent(item) if item.id().as_ref().starts_with(OPEN) => Some(Choice::Open),
        RunEvent::TrayIconEvent(TrayIconEvent::Click {
            button: MouseButton::Left,
            button_state: MouseButtonState::Up,
            ..
        }) if !CLICK_SHOWS_MENU => Some(Choice::Open),
        _ => None,
    }
}

#[derive(Default)]
pub struct Tray {
    icon: Option<TrayIcon>,
    shown: Option<Summary>,
}

impl Tray {
    pub fn show(&mut self, app: &AppHandle, summary: Summary) {
        if self.shown.as_ref() != Some(&summary) {
            // Many desktops have no tray, and the window can do all that it does.
            self.shown = self.draw(app, &summary).is_ok().then_some(summary);
        }
    }

    fn draw(&mut self, app: &AppHandle, summary: &Summary) -> tauri::Result<()> {
        let (picture, tooltip) = match summary.cards.len() {
            0 => (QUIET, "Kitbag is running".to_owned()),
            waiting => (WAITING, format!("Kitbag: {waiting} waiting for you")),
        };
        let menu = menu(app, summary)?;
        if let Some(icon) = &self.icon {
            icon.set_icon(Some(picture))?;
            icon.set_tooltip(Some(tooltip))?;
            return icon.set_menu(Some(menu));
        }
        let builder = TrayIconBuilder::with_id("kitbag").icon(picture).tooltip(tooltip).menu(&menu);
        // Linux's trays name the icon by it. The others would print it beside the icon.
        let builder = if cfg!(target_os = "linux") { builder.title("Kitbag") } else { builder };
        self.icon = Some(builder.show_menu_on_left_click(CLICK_SHOWS_MENU).build(app)?);
        Ok(())
    }
}

/// A card's line only opens the window, where the whole card can be read.
fn menu(app: &AppHandle, Summary { abilities, need_attention, cards }: &Summary) -> tauri::Result<Menu<Wry>> {
    let status = match abilities {
        0 => "Running, with no abilities yet".to_owned(),
        1 => "Running, with 1 ability".to_owned(),
        many => format!("Running, with {many} abilities"),
    };
    let attention = match need_attention {
        0 => None,
        1 => Some("1 ability needs attention".to_owned()),
        many => Some(format!("{many} abilities need attention")),
    };
    let more = (cards.len() > MOST_CARDS).then(|| format!("{} more waiting", cards.len() - MOST_CARDS));
    let lines = attention.into_iter().chain(cards.iter().take(MOST_CARDS).map(|card| label(card))).chain(more);

    let menu = MenuBuilder::new(app).item(&MenuItemBuilder::new(status).enabled(false).build(app)?);
    let menu = lines.enumerate().fold(menu, |menu, (place, line)| menu.text(format!("{OPEN}-{place}"), line));
    menu.separator().text(OPEN, "Open Kitbag").text(QUIT, "Quit Kitbag").build()
}

/// A bot's or a server's name stays one short line of text. In a menu, `&` marks a shortcut and a tab starts one.
fn label(text: &str) -> String {
    let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let line: String = letters.by_ref().take(LONGEST_LINE).collect();
    line.replace('&', "&&") + if letters.next().is_some() { "…" } else { "" }
}
