//! Starts Claude Code with the person's login, the gateway, and nothing else.

use std::path::Path;

use kitbag_os::files::write_private;
use serde_json::{Value, json};

use crate::environment::{Environment, TOKEN_VARIABLE};
use crate::program::{Program, Starter};
use crate::settings::{self, Settings};
use crate::{Agent, CALL_TIMEOUT, CONNECT_TIMEOUT, Fault, GATEWAY, Turn};

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json", "--include-partial-messages",
    "--no-session-persistence",
    // No tool of its own.
    "--tools=", "--no-chrome", "--disable-slash-commands",
    // None of the person's servers, hooks, plugins or instruction files. `--bare` would drop their login too.
    "--strict-mcp-config", "--setting-sources=",
    // The gateway does the asking. Anything else is refused.
    "--permission-mode=dontAsk",
];

const SWITCHES: &[(&str, &str)] = &[
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
    ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    // Its ten tries leave the person without a word for minutes.
    ("CLAUDE_CODE_MAX_RETRIES", "2"),
    ("ENABLE_CLAUDEAI_MCP_SERVERS", "false"),
    ("ENABLE_TOOL_SEARCH", "false"),
    // A long result is cut. Otherwise it goes to a file, which the model has no tool to read.
    ("ENABLE_MCP_LARGE_OUTPUT_FILES", "false"),
    ("MAX_MCP_OUTPUT_TOKENS", "12000"),
];

/// What says who the person is and how their model is reached.
#[rustfmt::skip]
const LOGIN_VARIABLES: &[&str] = &[
    "ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_SKIP_BEDROCK_AUTH", "AWS_*",
    "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_SKIP_VERTEX_AUTH", "CLOUD_ML_REGION", "VERTEX_REGION_*",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_SKIP_FOUNDRY_AUTH",
    "HTTP_PROXY", "HTTPS_PROXY", "NODE_EXTRA_CA_CERTS",
    "CLAUDE_CODE_GIT_BASH_PATH",
];

const LOGIN_SETTINGS: &[&str] =
    &["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "model", "modelOverrides"];

pub(super) async fn start(turn: &Turn<'_>, scratch: &Path) -> Result<Program, Fault> {
    let file = settings::folder("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json");
    let theirs = settings::read(&file, |text| serde_json::from_str(text))?;
    let mut ours = json!({"disableAllHooks": true});
    settings::carry_over(&mut ours, &theirs, LOGIN_SETTINGS);

    let mut args = vec![format!("--allowedTools=mcp__{GATEWAY}"), format!("--max-turns={}", turn.max_rounds)];
    args.extend(turn.model.map(|model| format!("--model={model}")));
    for (flag, contents) in [
        ("settings", ours.to_string()),
        ("mcp-config", servers(turn).to_string()),
        ("system-prompt-file", turn.system_prompt.to_owned()),
    ] {
        let file = std::path::absolute(scratch.join(flag))?;
        write_private(&file, contents.as_bytes())?;
        args.push(format!("--{flag}={}", file.display()));
    }

    // Not in `scratch`: it keeps a folder of logs for every folder that it has run in.
    let starter = Starter::new(Agent::ClaudeCode, &environment(turn, &theirs), turn.folder).await?;
    starter.start(&FLAGS.iter().copied().chain(args.iter().map(String::as_str)).collect::<Vec<_>>())
}

fn environment(turn: &Turn<'_>, theirs: &Settings) -> Environment {
    let in_settings = theirs.get("env").and_then(Value::as_object).into_iter().flatten();
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut environment =
        Environment::allowing(LOGIN_VARIABLES, in_settings.map(|(name, value)| (name.clone(), as_text(value))));
    environment.admit_to_gateway(&turn.gateway_token);
    environment.set("MCP_TIMEOUT", CONNECT_TIMEOUT.as_millis().to_string());
    for (name, value) in SWITCHES {
        environment.set(name, *value);
    }
    environment
}

fn servers(turn: &Turn<'_>) -> Value {
    json!({"mcpServers": {GATEWAY: {
        "type": "http",
        "url": turn.gateway_url,
        "headers": {"Authorization": format!("Bearer ${{{TOKEN_VARIABLE}}}")},
        "timeout": CALL_TIMEOUT.as_millis(),
    }}})
}
