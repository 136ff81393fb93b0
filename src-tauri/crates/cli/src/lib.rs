//! The `kitbag` program. Apart from `serve`, each command is a client of the running Kitbag.

mod activity;
mod add;
mod approvals;
mod apps;
mod bots;
mod bridge;
mod cards;
mod chat;
mod client;
mod connect;
mod control;
mod conversations;
mod doctor;
mod fields;
mod help;
mod keyboard;
mod names;
mod owner;
mod report;
mod runtimes;
mod search;
mod servers;
mod status;
mod terminal;
mod ticks;

use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use kitbag_api::{DEFAULT_PORT, Port, on_runtime};
use kitbag_core::{Result, home::Home};

pub use crate::{
    client::{Client, Events},
    owner::find as find_owner,
};
use crate::{report::Report, terminal::say};

/// Gives your bots new abilities through MCP servers.
#[derive(Parser)]
#[command(name = "kitbag", version)]
struct Arguments {
    /// Print the result, or what went wrong, as JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Client(Box<ClientCommand>),
    /// Quit Kitbag, and stop its servers
    Quit,
    /// Run Kitbag without a window
    Serve {
        /// The port to listen on, on this computer only. 0 picks a free one
        #[arg(long, default_value_t = DEFAULT_PORT)]
        port: u16,
        /// Listen where this home last did, or wherever there is room
        #[arg(long, hide = true)]
        usual_port: bool,
    },
    /// Be one bot's gateway, over standard input and output
    Bridge {
        /// The bot's name or id
        #[arg(long, value_name = "NAME_OR_ID")]
        bot: String,
    },
    /// Print a script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the OpenAPI description of the HTTP API
    Openapi,
}

/// The commands that start Kitbag if it is not running.
#[derive(Subcommand)]
enum ClientCommand {
    /// Add a server, connect to it, and choose the bots that may use it
    Add(add::Add),
    /// List the starter tiles
    Tiles,
    /// Search the MCP Registry
    Search {
        /// What to look for
        words: Vec<String>,
        /// Go on from an earlier page
        #[arg(long)]
        cursor: Option<String>,
    },
    /// List every server, its status and the file that it came from
    Status,
    /// Try every server, and say what is wrong and what to do about it
    Doctor,
    /// Show one server, with its secrets masked
    Show(Server),
    /// Start a server, list its tools, and stop it
    Test(Server),
    /// Sign in to a server, in your browser
    SignIn(connect::SignIn),
    /// Sign out of a server
    SignOut(Server),
    /// Change a server
    Edit(servers::Edit),
    /// Move an npx or uvx server to its newest version, or back
    Update(runtimes::Update),
    /// Show the Node and the uv that servers run on, or install a private copy
    Runtimes {
        #[command(subcommand)]
        action: Option<runtimes::Runtimes>,
    },
    /// Switch a server on
    Enable(Server),
    /// Switch a server off for every bot, and keep its settings
    Disable(Server),
    /// Remove a server, with its secrets and ticks
    Remove {
        #[command(flatten)]
        named: Server,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// List a server's tools, without starting it
    Tools {
        #[command(flatten)]
        named: Server,
        /// Show which are ticked for this bot
        #[arg(long)]
        bot: Option<String>,
    },
    /// Print the end of what a server has printed
    Logs(Server),
    /// List, make and change bots
    Bots {
        #[command(subcommand)]
        action: Option<bots::Bots>,
    },
    /// Let a bot use servers or tools
    Assign(ticks::Ticks),
    /// Take servers or tools away from a bot
    Unassign(ticks::Ticks),
    /// Chat with a bot in this terminal
    Chat {
        /// The bot's name or id. Not needed if only one bot has a model
        #[arg(long, value_name = "NAME_OR_ID")]
        bot: Option<String>,
        /// Carry on the conversation with this id, or the bot's last
        #[arg(long = "continue", short, value_name = "ID")]
        carry_on: Option<Option<String>>,
    },
    /// List, print and delete a bot's conversations
    #[command(subcommand)]
    Conversations(conversations::Conversations),
    /// List the waiting cards, or the approvals that stand
    Approvals {
        #[command(subcommand)]
        action: Option<approvals::Approvals>,
    },
    /// Approve a card
    Approve(approvals::Approve),
    /// Deny a card
    Deny {
        /// The card's id
        id: String,
        /// Words that reach the bot
        #[arg(long, short)]
        message: Option<String>,
    },
    /// Decide on a server from this project's file, or on a server's changed tools
    Review(Server),
    /// Search the record of calls, newest first
    Activity(activity::Activity),
    /// List the apps that can be linked, and whether each is
    #[command(name = "apps")]
    ListApps,
    #[command(flatten)]
    Apps(apps::Command),
    /// List the settings, or change one
    Settings {
        /// The setting to change
        #[arg(requires = "value")]
        name: Option<String>,
        /// Its new value; null clears it
        value: Option<String>,
    },
    /// Ask the keychain again, after it was locked
    Unlock,
    /// Open Kitbag in your browser
    Open,
}

#[derive(Args)]
struct Server {
    /// The server's name or id
    server: String,
}

fn program() -> clap::Command {
    help::with_examples(Arguments::command())
}

pub fn main() -> ExitCode {
    let arguments = Arguments::from_arg_matches(&program().get_matches()).unwrap_or_else(|error| error.exit());
    let report = run(arguments.command).unwrap_or_else(Report::from);
    report.print(arguments.json);
    report.exit_code()
}

fn run(command: Command) -> Result<Report> {
    match command {
        Command::Client(command) => return on_runtime(run_client(&Client::connect(&Home::locate()?)?, *command)),
        Command::Quit => return on_runtime(control::quit(&Home::locate()?)),
        Command::Serve { port, usual_port } => {
            on_runtime(control::serve(Home::locate()?, if usual_port { Port::Usual } else { Port::Exactly(port) }))?;
        }
        Command::Bridge { bot } => bridge::run(&Home::locate()?, &bot)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program(), "kitbag", &mut script);
            say(&String::from_utf8_lossy(&script));
        }
        Command::Openapi => say(&kitbag_api::openapi()),
    }
    Ok(Report::default())
}

async fn run_client(client: &Client, command: ClientCommand) -> Result<Report> {
    use ClientCommand::*;
    match command {
        Add(add) => add.run(client).await,
        Tiles => search::tiles(client).await,
        Search { words, cursor } => search::registry(client, &words.join(" "), cursor.as_deref()).await,
        Status => status::report(client).await,
        Doctor => doctor::report(client).await,
        Show(named) => servers::show(client, &named.server).await,
        Test(named) => connect::test(client, &named.server).await,
        SignIn(sign_in) => sign_in.run(client).await,
        SignOut(named) => connect::sign_out(client, &named.server).await,
        Edit(edit) => edit.run(client).await,
        Update(update) => update.run(client).await,
        Runtimes { action } => action.unwrap_or_default().run(client).await,
        Enable(named) => servers::switch(client, &named.server, true).await,
        Disable(named) => servers::switch(client, &named.server, false).await,
        Remove { named, yes } => servers::remove(client, &named.server, yes).await,
        Tools { named, bot } => servers::tools(client, &named.server, bot.as_deref()).await,
        Logs(named) => servers::logs(client, &named.server).await,
        Bots { action } => action.unwrap_or_default().run(client).await,
        Assign(ticks) => ticks.set(client, true).await,
        Unassign(ticks) => ticks.set(client, false).await,
        Chat { bot, carry_on } => chat::run(client, bot.as_deref(), carry_on).await,
        Conversations(action) => action.run(client).await,
        Approvals { action } => action.unwrap_or_default().run(client).await,
        Approve(approve) => approve.run(client).await,
        Deny { id, message } => approvals::deny(client, &id, message).await,
        Review(named) => approvals::review(client, &named.server).await,
        Activity(activity) => activity.run(client).await,
        ListApps => status::apps(client).await,
        Apps(command) => apps::run(client, command).await.map(|()| Report::default()),
        Settings { name, value } => control::settings(client, name.zip(value)).await,
        Unlock => control::unlock(client).await,
        Open => control::open(client).await,
    }
}
