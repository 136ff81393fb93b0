//! The examples at the end of each command's help.

use clap::Command;

use crate::report::EXIT_CODES;

/// A test checks that each of these parses, and that each command has one.
const EXAMPLES: &[&str] = &[
    "kitbag add https://mcp.example.com/mcp --bot Cursor",
    "kitbag add < snippet.json",
    "kitbag add --name files -- npx -y @modelcontextprotocol/server-filesystem ~/Documents",
    "kitbag add --tile memory",
    "kitbag add --registry com.example/notes --set-from-env NOTES_API_KEY=MY_KEY",
    "kitbag add notes.mcpb",
    "kitbag add notes-2.mcpb --update",
    "kitbag tiles",
    "kitbag search calendar",
    "kitbag status --json",
    "kitbag doctor",
    "kitbag show notes",
    "kitbag test notes",
    "kitbag sign-in notes",
    "kitbag sign-in notes --client-id my-client --client-secret",
    "kitbag sign-out notes",
    "kitbag edit notes --timeout 120",
    "kitbag edit notes --env NOTES_API_KEY",
    "kitbag edit notes --header Authorization < bearer-token.txt",
    "kitbag edit notes -- npx -y notes-mcp@2",
    "kitbag update notes --check",
    "kitbag update notes",
    "kitbag update notes --undo",
    "kitbag runtimes install node",
    "kitbag enable notes",
    "kitbag disable notes",
    "kitbag remove notes --yes",
    "kitbag tools notes --bot Cursor",
    "kitbag logs notes",
    "kitbag bots add Helper --provider ollama --model qwen3",
    "kitbag bots set Helper --approval-mode always_ask",
    "kitbag bots set Helper --provider openai --model gpt-5 --key",
    "kitbag bots models --provider ollama",
    "kitbag bots token Helper --json",
    "kitbag link cursor",
    "kitbag unlink cursor --yes",
    "kitbag import claude-desktop",
    "kitbag import cursor --move",
    "kitbag export > abilities.json",
    "kitbag assign Cursor notes files",
    "kitbag assign Cursor files --tool read_text_file",
    "kitbag unassign Cursor notes",
    "kitbag unassign Cursor files --tool write_file",
    "kitbag chat --bot Helper --continue",
    "kitbag conversations list Helper",
    "kitbag conversations show ID",
    "kitbag approvals",
    "kitbag approvals standing Cursor",
    "kitbag approve",
    "kitbag approve ID --always",
    "kitbag deny ID --message 'Write to the drafts folder'",
    "kitbag review notes",
    "kitbag activity invoice --bot Cursor --full",
    "kitbag activity --status error --json",
    "kitbag activity --bot Cursor --export csv",
    "kitbag apps",
    "kitbag serve --port 0",
    "kitbag bridge --bot Cursor",
    "kitbag open",
    "kitbag settings keep_activity_days 30",
    "kitbag unlock",
    "kitbag quit",
    "kitbag completions bash > ~/.local/share/bash-completion/completions/kitbag",
    "kitbag openapi",
];

pub fn with_examples(program: Command) -> Command {
    let ending =
        "A command starts Kitbag if it is not running. KITBAG_HOME names a folder to use in place of ~/.kitbag.";
    program.after_help(format!("{ending}\n\n{EXIT_CODES}")).mut_subcommands(|command| {
        let own = EXAMPLES.iter().filter(|example| example.split(' ').nth(1) == Some(command.get_name()));
        let lines: String = own.map(|example| format!("\n  {example}")).collect();
        if lines.is_empty() { command } else { command.after_help(format!("Examples:{lines}")) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_parses() {
        for example in EXAMPLES {
            let words = shlex::split(example).unwrap().into_iter().take_while(|word| word != "<" && word != ">");
            crate::program().try_get_matches_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
        }
    }

    #[test]
    fn every_command_has_an_example() {
        for command in crate::program().get_subcommands() {
            assert!(command.get_after_help().is_some(), "{}", command.get_name());
        }
    }
}
