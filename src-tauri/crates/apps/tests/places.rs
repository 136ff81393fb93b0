//! Each system's places, on folders made here.

#![expect(clippy::disallowed_methods, reason = "these files are written as another app would")]

use std::{fs, path::Path};

use kitbag_apps::{App, Computer, Place, System};

fn computer(system: System, home: &Path, variables: &[(&str, &str)]) -> Computer {
    let variables = variables.iter().map(|(name, folder)| (name.into(), home.join(folder).into())).collect();
    Computer { system, home: home.to_owned(), variables }
}

#[test]
fn each_app_has_its_usual_place_on_each_system() {
    let home = tempfile::tempdir().unwrap();
    let (mac, windows) = ("Library/Application Support", "AppData/Roaming");
    let everywhere = |file: &str| [file; 3].map(String::from);
    let in_app_data = |file: &str| [".config", mac, windows].map(|folder| format!("{folder}/{file}"));
    let dot_config =
        |unix: &str, other: &str| [format!(".config/{unix}"), format!(".config/{unix}"), format!("{windows}/{other}")];
    let expected = [
        in_app_data("Claude/claude_desktop_config.json"),
        everywhere(".claude.json"),
        everywhere(".cursor/mcp.json"),
        in_app_data("Code/User/mcp.json"),
        everywhere(".codex/config.toml"),
        everywhere(".gemini/settings.json"),
        everywhere(".codeium/windsurf/mcp_config.json"),
        dot_config("zed/settings.json", "Zed/settings.json"),
        everywhere(".config/opencode/opencode.json"),
        dot_config("goose/config.yaml", "Block/goose/config/config.yaml"),
    ];
    for (app, files) in App::ALL.into_iter().zip(expected) {
        for (system, file) in [System::Linux, System::MacOs, System::Windows].into_iter().zip(files) {
            let place = computer(system, home.path(), &[]).locate(app);
            assert_eq!(place, Place { file: home.path().join(file), is_found: false }, "{app} on {system:?}");
        }
    }
}

#[test]
fn variables_move_the_places() {
    let home = tempfile::tempdir().unwrap();
    for (app, system, variable, file) in [
        (App::ClaudeCode, System::MacOs, "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        (App::Codex, System::Windows, "CODEX_HOME", "moved/config.toml"),
        (App::Gemini, System::Linux, "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
        (App::Goose, System::Linux, "GOOSE_PATH_ROOT", "moved/config/config.yaml"),
        (App::Vscode, System::Windows, "APPDATA", "moved/Code/User/mcp.json"),
        (App::Zed, System::Linux, "XDG_CONFIG_HOME", "moved/zed/settings.json"),
        (App::Zed, System::MacOs, "XDG_CONFIG_HOME", ".config/zed/settings.json"),
    ] {
        assert_eq!(computer(system, home.path(), &[(variable, "moved")]).locate(app).file, home.path().join(file));
    }
}

#[test]
fn what_is_on_the_disk_decides_between_places() {
    let store = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    let later_store = "AppData/Local/Claude-Data/claude_pzs8sxrjxfjjc/claude_desktop_config.json";
    let plain = "AppData/Roaming/Claude/claude_desktop_config.json";
    let (windsurf, devin) = (".codeium/windsurf/mcp_config.json", "AppData/Roaming/devin/mcp_config.json");
    let cases: [(App, &[&str], &str); 9] = [
        (App::ClaudeDesktop, &[plain, store], store),
        (App::ClaudeDesktop, &[store, later_store], later_store),
        (App::ClaudeDesktop, &[&store.replace("claude_desktop_config", "other")], store),
        (App::ClaudeDesktop, &[&store.replace("claude_desktop_config", "other"), plain], plain),
        (App::ClaudeCode, &[".claude/settings.json"], ".claude.json"),
        (App::Opencode, &[".config/opencode/opencode.jsonc"], ".config/opencode/opencode.jsonc"),
        (App::Vscode, &["AppData/Roaming/Code - Insiders/User/x"], "AppData/Roaming/Code - Insiders/User/mcp.json"),
        (App::Windsurf, &[windsurf, devin], devin),
        (App::Windsurf, &[".codeium/windsurf/x", "AppData/Roaming/devin/x"], windsurf),
    ];
    for (app, present, file) in cases {
        let home = tempfile::tempdir().unwrap();
        for path in present.iter().map(|path| home.path().join(path)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let place = computer(System::Windows, home.path(), &[]).locate(app);
        assert_eq!(place, Place { file: home.path().join(file), is_found: true });
    }
}
