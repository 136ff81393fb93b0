//! Login items as launch agents.

use std::{fs, io, iter::once, path::PathBuf};

use crate::{desktop::escape_markup, files::write_private};

pub fn is_on(name: &str) -> bool {
    folder().is_ok_and(|folder| folder.join(file_name(name)).exists())
}

pub fn turn_on(name: &str, program: &str, args: &[&str]) -> io::Result<()> {
    let command: String =
        once(&program).chain(args).map(|word| format!("<string>{}</string>", escape_markup(word))).collect();
    // Unless it is `Interactive`, launchd slows a job's use of the processor and the disk.
    let agent = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>app.{name}</string>
  <key>ProgramArguments</key><array>{command}</array>
  <key>ProcessType</key><string>Interactive</string>
  <key>RunAtLoad</key><true/>
</dict>
</plist>
"#
    );
    let folder = folder()?;
    fs::create_dir_all(&folder)?;
    write_private(&folder.join(file_name(name)), agent.as_bytes())
}

pub fn turn_off(name: &str) -> io::Result<()> {
    fs::remove_file(folder()?.join(file_name(name)))
}

fn folder() -> io::Result<PathBuf> {
    Ok(dirs::home_dir().ok_or(io::ErrorKind::NotFound)?.join("Library/LaunchAgents"))
}

fn file_name(name: &str) -> String {
    format!("app.{name}.plist")
}
