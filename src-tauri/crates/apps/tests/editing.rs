//! Linking, unlinking and removing, over the ways in which a file can be laid out.

#![expect(clippy::unwrap_used, reason = "the helpers of a test may panic")]
#![expect(clippy::disallowed_methods, reason = "these files are written as another app would")]

use std::{fs, path::PathBuf};

use kitbag_apps::{App, Bridge, Config, Error, Fault, Receipt};
use proptest::{prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

const BOT: &str = "0123abcd";

struct File {
    app: App,
    path: PathBuf,
    _folder: TempDir,
}

impl File {
    fn new(app: App, text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings");
        fs::write(&path, text).unwrap();
        Self { app, path, _folder: folder }
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }

    fn edit<T>(&self, change: impl FnOnce(&mut Config) -> Result<T, Error>) -> Result<T, Error> {
        let mut config = Config::read(self.app, &self.path)?;
        let value = change(&mut config)?;
        config.save().map(|()| value)
    }

    fn link(&self) -> Result<Receipt, Error> {
        let env = [("KITBAG_HOME", "/home/zoë/\"kit\" #1".to_owned())].into();
        let bridge = Bridge { program: r"C:\Program Files\Kitbag\kitbag.exe".to_owned(), bot: BOT.to_owned(), env };
        self.edit(|config| Ok(config.link(&bridge)?.0))
    }

    fn unlink(&self, receipt: Option<&Receipt>) {
        assert_eq!(self.edit(|config| config.unlink(BOT, receipt)).unwrap(), ["kitbag"]);
    }

    fn names(&self) -> Vec<String> {
        Config::read(self.app, &self.path).unwrap().entries().unwrap().into_iter().map(|entry| entry.name).collect()
    }
}

const LAYOUTS: &[(App, &str)] = &[
    (App::Cursor, ""),
    (App::Cursor, "// nothing yet\n"),
    (App::Cursor, "{}\n"),
    (App::Cursor, "{\n}\n"),
    (App::Cursor, "{\"mcpServers\":{}}\n"),
    (App::Cursor, "{\n  \"mcpServers\": null\n}\n"),
    (App::Cursor, "{\n\t\"mcpServers\": { // mine\n\t\t/* none */\n\t},\n}\n"),
    (App::Cursor, "{ /* é\n */ \"other\": {\"mcpServers\": {}} }\n"),
    (App::Codex, ""),
    (App::Codex, "model = \"o\" # mine\n"),
    (App::Codex, "mcp_servers = {}\n"),
    (App::Codex, "mcp_servers = { a = { command = \"a\" } }\n"),
    (App::Codex, "mcp_servers.a.command = \"a\"\n[tui]\nx = 1979-05-27\n"),
    (App::Codex, "[mcp_servers]\na = { command = \"a\" }\n"),
    (App::Codex, "note = '''\n[mcp_servers.kitbag]\n'''\n"),
    (App::Goose, ""),
    (App::Goose, "# nothing yet\n"),
    (App::Goose, "{}\n"),
    (App::Goose, "---\nGOOSE_MODE: auto\n"),
    (App::Goose, "extensions: {} # none\nGOOSE_MODE: auto\n"),
    (App::Goose, "extensions: null\n"),
    (App::Goose, "extensions:\n"),
    (App::Goose, "other:\n  extensions: 1\n\"extensions\": # mine\n\n# first\n    a:\n        cmd: a\n"),
];

#[test]
fn unlinking_gives_back_every_byte() {
    for (app, layout) in LAYOUTS {
        let crlf = layout.replace('\n', "\r\n");
        for text in [*layout, layout.trim_end(), &crlf, &format!("\u{feff}{crlf}")] {
            let file = File::new(*app, text);
            let receipt = file.link().unwrap_or_else(|error| panic!("{text:?}: {error}"));
            let linked = file.text();
            assert!(!text.contains('\r') || !linked.replace("\r\n", "").contains('\n'), "{linked:?}");
            file.unlink(Some(&receipt));
            assert_eq!(file.text(), text, "from {linked:?}");
        }
    }
}

#[test]
fn a_server_that_was_added_beside_the_bridge_stays() {
    let cases = [
        (
            App::Cursor,
            "{}",
            "\n    \"kitbag\"",
            "\n    \"a\": {},\n    \"kitbag\"",
            "{\n  \"mcpServers\": {\n    \"a\": {}\n  }\n}",
        ),
        (
            App::Cursor,
            "{\"mcpServers\": {}}",
            "{\n  \"kitbag\"",
            "{\"a\": {},\n  \"kitbag\"",
            "{\"mcpServers\": {\"a\": {}\n}}",
        ),
        (App::Goose, "", "timeout: 600\n", "timeout: 600\n  a:\n    cmd: a\n", "extensions:\n  a:\n    cmd: a\n"),
        (
            App::Codex,
            "x = 1\n",
            "= 600\n",
            "= 600\n\n# mine\n[mcp_servers.a]\n\n[mcp_servers.kitbag.tools.t]\nx = 1\n",
            "x = 1\n\n# mine\n[mcp_servers.a]\n",
        ),
    ];
    for (app, original, old, new, expected) in cases {
        let file = File::new(app, original);
        let receipt = file.link().unwrap();
        fs::write(&file.path, file.text().replacen(old, new, 1)).unwrap();
        file.unlink(Some(&receipt));
        assert_eq!(file.text(), expected);
    }
}

#[test]
fn a_file_that_cannot_be_changed_safely_is_left_alone() {
    for (app, text, sentence) in [
        (App::Cursor, "{\n  \"a\": 1\n  \"b\": 2\n}", "has a mistake at line 2"),
        (App::Cursor, "[]", "does not list"),
        (App::Cursor, "{\"mcpServers\": []}", "does not list"),
        (App::Cursor, "{\"mcpServers\": {\"kitbag\": {\"command\": \"other\"}}}", "already has a server named"),
        (App::Cursor, &"[".repeat(100_000), "has a mistake at line 1"),
        (App::Codex, "a = 1\nb = \n", "has a mistake at line 2"),
        (App::Goose, "a: 1\nb: c: d\n", "has a mistake at line 2"),
        (App::Goose, "extensions: {a: {cmd: a}}\n", "cannot change safely"),
    ] {
        let file = File::new(app, text);
        let error = file.link().err().unwrap().to_string();
        assert!(error.contains(sentence), "{error}");
        assert_eq!(file.text(), text);
    }
}

#[test]
fn a_save_by_the_app_in_between_is_not_overwritten() {
    let file = File::new(App::Cursor, "{\"mcpServers\": {\"a\": {}}}");
    let saved = file.edit(|config| {
        fs::write(&file.path, "{}").unwrap();
        config.remove(&["a"])
    });
    assert!(matches!(saved.unwrap_err().fault, Fault::EditedMeanwhile));
    assert_eq!(file.text(), "{}");
}

#[test]
fn many_servers_go_at_once_but_for_one_that_another_needs() {
    let entry = |name: &str| format!("  {name}:\n    cmd: run\n");
    let needed = "  b:\n    cmd: &shared run\n  d:\n    cmd: *shared\n";
    let yaml = File::new(App::Goose, &format!("extensions:\n{}{needed}{}", entry("a"), entry("c")));
    let toml = File::new(App::Codex, "[mcp_servers.a]\n[mcp_servers.b]\n[mcp_servers.c]\n");
    let json = File::new(App::Cursor, r#"{"mcpServers": {"a": {},"b": {},"c": {}}}"#);
    for (file, stuck, left) in [
        (yaml, &["b"][..], format!("extensions:\n{needed}")),
        (toml, &[], "[mcp_servers.b]\n".to_owned()),
        (json, &[], r#"{"mcpServers": {"b": {}}}"#.to_owned()),
    ] {
        let edited = file.edit(|config| {
            assert_eq!(config.unremovable(&["a", "b", "c"]), stuck);
            config.remove(&["a", "c"])
        });
        edited.unwrap();
        assert_eq!(file.text(), left);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn json_keeps_its_comments_whatever_stands_between_the_tokens(
        gaps in prop::collection::vec(prop::sample::select(&["", " ", "\n", "\r\n\t", " /* é, } */ ", " // \"c\",\n"][..]), 24),
        gone in 0..3_usize,
    ) {
        let tokens = r#"{ "mcpServers" : { "a" : {} , "b" : {"x":[1]} , "c" : {} } , "z" : 1 }"#.split(' ');
        let text: String = tokens.zip(&gaps).map(|(token, gap)| format!("{token}{gap}")).collect();
        let file = File::new(App::Cursor, &text);
        let receipt = file.link().unwrap();
        let linked = file.text();
        file.unlink(Some(&receipt));
        prop_assert_eq!(file.text(), text);

        fs::write(&file.path, &linked).unwrap();
        let mut names = vec!["a", "b", "c"];
        file.edit(|config| config.remove(&[names.remove(gone)])).unwrap();
        file.unlink(None);
        prop_assert_eq!(file.names(), names);
        // The comments inside an entry go with it.
        let inside = 4 + gone * 4;
        let kept = gaps[..21].iter().enumerate().filter(|(at, gap)| gap.contains('/') && !(inside..inside + 2).contains(at));
        prop_assert_eq!(file.text().matches(" /").count(), kept.count());
    }
}
