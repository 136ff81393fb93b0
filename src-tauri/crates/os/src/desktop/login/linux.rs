//! Login items by the freedesktop.org autostart specification.

use std::{fs, io, iter::once, path::PathBuf};

use crate::files::write_private;

/// What a desktop's own settings write to switch an entry off.
const SWITCHED_OFF: [&str; 2] = ["Hidden=true", "X-GNOME-Autostart-enabled=false"];

pub fn is_on(name: &str) -> bool {
    let entry = folder().and_then(|folder| fs::read_to_string(folder.join(file_name(name))));
    entry.is_ok_and(|entry| !entry.lines().any(|line| SWITCHED_OFF.contains(&line.replace(' ', "").as_str())))
}

pub fn turn_on(name: &str, program: &str, args: &[&str]) -> io::Result<()> {
    let command: Vec<String> = once(&program).chain(args).map(|word| argument(word)).collect();
    // `TryExec` has the desktop pass over the entry once Kitbag is uninstalled.
    let entry = format!(
        "[Desktop Entry]\nType=Application\nName=Kitbag\nIcon=kitbag\nTryExec={}\nExec={}\n",
        value(program),
        value(&command.join(" "))
    );
    let folder = folder()?;
    fs::create_dir_all(&folder)?;
    write_private(&folder.join(file_name(name)), entry.as_bytes())
}

pub fn turn_off(name: &str) -> io::Result<()> {
    fs::remove_file(folder()?.join(file_name(name)))
}

fn folder() -> io::Result<PathBuf> {
    Ok(dirs::config_dir().ok_or(io::ErrorKind::NotFound)?.join("autostart"))
}

fn file_name(name: &str) -> String {
    format!("{name}.desktop")
}

fn argument(word: &str) -> String {
    let escape = |word: String, special: char| word.replace(special, &format!("\\{special}"));
    format!("\"{}\"", ['\\', '"', '`', '$'].into_iter().fold(word.replace('%', "%%"), escape))
}

/// The file's own escapes, which a desktop undoes before those of the arguments.
fn value(text: &str) -> String {
    text.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r").replace('\t', r"\t")
}
