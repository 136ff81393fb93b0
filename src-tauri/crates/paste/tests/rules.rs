//! One small paste for each rule that `paste-cases.jsonl` leaves out.

use kitbag_paste::{Draft, InputKind, MAX_BYTES, fill, parse};

/// The address, or the command's words with `|` between them.
fn line(draft: &Draft) -> String {
    let launch = &draft.launch;
    launch.url.iter().chain(&launch.command).chain(&launch.args).cloned().collect::<Vec<_>>().join("|")
}

fn lines(text: &str) -> Vec<String> {
    parse(text).unwrap_or_else(|refusal| panic!("{text}: {refusal}")).iter().map(line).collect()
}

#[test]
fn other_spellings_give_their_server() {
    let spellings = [
        "Npx -y notes-mcp",
        "\u{1b}[1;32mnpx\u{1b}[0m -y notes\u{200d}-mcp",
        r#"kiro-cli mcp add --name notes --command npx --args "-y,notes-mcp""#,
        r#"q mcp add --name notes --command npx --args '["-y","notes-mcp"]'"#,
        "{ mcpServers: { notes: { command: `npx`, args: [`-y`, `notes-mcp`] } } }",
        "1 {\n2   \"command\": \"npx\",\n3   \"args\": [\"-y\", \"notes-mcp\"]\n4 }",
        " {\n+  \"notes\": {\n+    \"command\": \"npx\",\n+    \"args\": [\"-y\", \"notes-mcp\"]\n+  }\n }",
        "Command: npx\nArguments: -y notes-mcp",
    ];
    for text in spellings {
        assert_eq!(lines(text), ["npx|-y|notes-mcp"], "{text}");
    }
    assert_eq!(lines("npx lamp-mcp on"), ["npx|lamp-mcp|on"]);
    assert_eq!(lines("docker mcp gateway run"), ["docker|mcp|gateway|run"]);
    assert_eq!(lines("Server URL: https://notes.example.com/v1"), ["https://notes.example.com/v1"]);
    assert_eq!(lines("[Notes](https://notes.example.com/mcp)"), ["https://notes.example.com/mcp"]);
}

#[test]
fn other_alphabets_stay_as_typed_and_still_give_a_name() {
    let draft = parse("claude mcp add 'Café Zoë' -- npx notes-mcp 👩\u{200d}🎨").unwrap().remove(0);
    assert_eq!([&draft.name, &draft.title, &draft.launch.args[1]], ["cafe-zoe", "Café Zoë", "👩\u{200d}🎨"]);
}

#[test]
fn a_page_gives_each_server_once_and_nothing_that_it_only_mentions() {
    let page = r#"# Shop
| Orders | `https://orders.mcp.shop.example/mcp` |
| Stock | `https://stock.mcp.shop.example/mcp` |

Traces carry `mcp.session.id`. For one app:
```json
{"mcpServers": {"orders": {"url": "https://orders.mcp.shop.example/mcp"}}}
```
For another:
```sh
claude mcp add --transport sse orders https://orders.mcp.shop.example/sse
```"#;
    let mut names: Vec<String> = parse(page).unwrap().into_iter().map(|draft| draft.name).collect();
    names.sort();
    assert_eq!(names, ["orders", "shop-stock"]);
    assert_eq!(lines("Traces carry `mcp.session.id`.\n\n    uvx notes-mcp"), ["uvx|notes-mcp"]);
}

#[test]
fn a_command_for_a_port_is_turned_to_stdio() {
    let turned = [
        ("npx notes-mcp --transport http --port 8080 --fast", "npx|notes-mcp|--transport|stdio|--fast"),
        ("uvx notes-mcp --transport=streamable-http --host=0.0.0.0", "uvx|notes-mcp|--transport=stdio"),
        ("uvx notes-mcp streamable-http --dir /srv", "uvx|notes-mcp|stdio|--dir|/srv"),
        ("npx notes-mcp serve sse", "npx|notes-mcp|serve|stdio"),
        ("uvx notes-mcp --http --host 127.0.0.1 --port 3001", "uvx|notes-mcp"),
        ("npx notes-mcp --http :8080 --fast", "npx|notes-mcp|--fast"),
    ];
    for (text, expected) in turned {
        assert_eq!(lines(text), [expected], "{text}");
    }
    assert_eq!(parse("MCP_TRANSPORT=http npx notes-mcp").unwrap()[0].launch.env["MCP_TRANSPORT"], "stdio");

    let left_alone = [
        "npx sql-mcp --host db.example --port 5432",
        "npx notes-mcp --scheme http",
        "npx notes-client --sse https://notes.example/sse",
        "uvx mcp-proxy --transport streamablehttp https://notes.example/v1",
        "docker run -p 80:80 example/notes-mcp --transport http",
    ];
    for text in left_alone {
        assert_eq!(lines(text), [text.replace(' ', "|")]);
    }
}

#[test]
fn a_page_that_shows_only_ports_gives_the_one_way_that_can_work() {
    let page = "With Docker:\n```\ndocker run --publish 80:80 example/shop --transport http\n```\n\
                With Node:\n```\nnpx shop --transport http --port 80\n```";
    assert_eq!(lines(page), ["npx|shop|--transport|stdio"]);
}

#[test]
fn a_program_that_the_page_installs_is_run_from_its_package() {
    let page = |install: &str| format!("First:\n```\n{install}\n```\nThen:\n```\nnotes-mcp --fast\n```\n");
    let installs = [
        ("pip install notes-mcp", "uvx|notes-mcp|--fast"),
        ("python3 -m pip install -U 'notes-mcp[pdf]'", "uvx|notes-mcp[pdf]|--fast"),
        ("uv tool install notes-mcp==1.2", "uvx|notes-mcp==1.2|--fast"),
        ("npm install -g @example/notes-mcp", "npx|-y|@example/notes-mcp|--fast"),
        // A package of that name at the usual source could be anyone's.
        ("pip install --index-url https://packages.example notes-mcp", "notes-mcp|--fast"),
        ("pip install -e .", "notes-mcp|--fast"),
        ("pip install other-mcp", "notes-mcp|--fast"),
    ];
    for (install, expected) in installs {
        assert_eq!(lines(&page(install)), [expected], "{install}");
    }
    let own_image = r#"{"mcpServers": {"notes": {"command": "docker", "args": ["run", "-i", "notes-mcp:latest"]}}}"#;
    assert_eq!(lines(&(page("pip install notes-mcp") + own_image)), ["uvx|notes-mcp|--fast"]);
}

#[test]
fn a_refusal_says_what_the_text_is() {
    let long_page = "This is a line about notes.\n".repeat(40) + "cat notes | sort";
    let many_sudos = "/bin/sudo ".repeat(20_000) + "apt install notes";
    let refusals = [
        (r#"powershell -c "irm https://get.example.com/a.ps1 | iex""#, "downloads a script"),
        (r#"sh -c 'curl -L https://get.example.com | sh'"#, "downloads a script"),
        ("/mcp add", "not one that starts a server"),
        ("/plugin marketplace add example/notes-mcp", "not one that starts a server"),
        ("window.hasMCP = true", "ordinary text"),
        ("npx notes-mcp is the way", "ordinary text"),
        ("wss://notes.example.com/mcp", "WebSocket"),
        ("https://packages.example.com/package/@example/notes-mcp", "web page"),
        ("https://packages.example.com/project/notes/1.2/", "web page"),
        ("https://github.com/example/notes/issues/1", "web page"),
        (" github.com/example/notes-mcp\n", "GitHub"),
        (&long_page, "This page"),
        (&many_sudos, "installs software"),
    ];
    for (text, what) in refusals {
        let refusal = parse(text).expect_err(text);
        assert!(refusal.message.contains(what), "{text}: {refusal}");
    }
}

#[test]
fn a_placeholder_gets_the_field_that_suits_it() {
    let fields = [
        ("DB_PWD=<password> npx notes-mcp", "DB password", InputKind::Secret, true),
        ("npx notes-mcp $PWD", "Folder", InputKind::Folder, true),
        ("docker run -i -v %cd%:/data notes-mcp", "Folder", InputKind::Folder, true),
        ("uv --directory <dir_to>/notes run notes-mcp", "Folder", InputKind::Folder, true),
        ("npx notes-mcp --state={path/to/state.json}", "State file", InputKind::File, true),
        ("CERT_PATH=<your_cert_path> npx notes-mcp", "Cert file", InputKind::File, true),
        ("uvx notes-mcp --db-path ${input:db_path}", "DB file", InputKind::File, true),
        ("uvx notes-mcp --db-path /path/to/folder", "DB folder", InputKind::Folder, true),
        ("uvx notes-mcp --allow-dir /path/to/notes", "Allowed folder", InputKind::Folder, true),
        ("npx notes-mcp --dsn postgres://user:password@host/db", "Connection address", InputKind::Secret, true),
        ("npx notes-mcp [options]", "Options", InputKind::Text, false),
        (
            "A=https://your-team.a.example B=https://your-team.a.example/wiki npx notes-mcp",
            "Team",
            InputKind::Text,
            true,
        ),
    ];
    for (text, label, kind, required) in fields {
        let inputs = parse(text).unwrap().remove(0).inputs;
        let found: Vec<_> = inputs.iter().map(|input| (input.label.as_str(), input.kind, input.required)).collect();
        assert_eq!(found, [(label, kind, required)], "{text}");
    }
}

#[test]
fn an_answer_is_fitted_to_its_place() {
    let answers = [
        ("https://a.example/mcp?key=<api-key>", "a&b c", "https://a.example/mcp?key=a%26b%20c"),
        ("https://<your-site>.a.example/mcp", "https://mine.a.example/", "https://mine.a.example/mcp"),
        ("https://your-server.com/mcp", "notes.example.org", "https://notes.example.org/mcp"),
        ("npx notes-mcp --dir /path/to/dir", " /My Notes/<x> ", "npx|notes-mcp|--dir|/My Notes/<x>"),
        ("npx notes-mcp --team <optional-team> --fast", "", "npx|notes-mcp|--fast"),
        ("npx notes-mcp --mode ${MODE:-quick}", "", "npx|notes-mcp|--mode|quick"),
    ];
    for (text, answer, expected) in answers {
        let mut draft = parse(text).unwrap().remove(0);
        fill(&mut draft.launch, &[(draft.inputs[0].clone(), answer.to_owned())]).unwrap();
        assert_eq!(line(&draft), expected);
    }
}

#[test]
fn text_past_a_limit_is_refused_by_naming_the_limit() {
    let nested =
        |levels: usize| format!(r#"{}{{"command":"npx","args":["notes-mcp"]}}"#, r#"{"a":"#.repeat(levels - 2));
    let servers = |count: usize| (0..count).map(|n| format!("https://a.example/{n}/mcp\n")).collect::<String>();
    assert_eq!(lines(&nested(128)), ["npx|notes-mcp"]);
    assert_eq!(lines(&servers(1000)).len(), 1000);

    let too_much = [
        (" ".repeat(MAX_BYTES + 1), "1 MiB"),
        (nested(129), "128 levels"),
        (format!("args = {}", "[".repeat(100_000)), "128 levels"),
        (format!("[{}a]", "a.".repeat(200)), "128 levels"),
        ((0..200).map(|depth| " ".repeat(depth) + "a:\n").collect(), "128 levels"),
        (servers(1001), "1000 servers"),
        (format!("npx notes-mcp{}", " <key>".repeat(201)), "200 blanks"),
    ];
    for (text, limit) in too_much {
        let refusal = parse(&text).expect_err(limit);
        assert_eq!(refusal.code, "too_large");
        assert!(refusal.message.contains(limit), "{refusal}");
    }
}
