//! `kitbag add`: the window's paste, Connect, sign-in and ticks, in one command.

mod asked;
mod source;

use clap::Args;
use kitbag_core::{Problem, Result};
use serde_json::{Map, Value, json};
use source::{Offer, Source};

use crate::{
    cards,
    client::{Client, items, text, working_folder},
    connect::{SignIn, failure_of, success_of, tools_of, try_server},
    fields::{Answers, Field},
    keyboard::{Keyboard, until_interrupted},
    names::{self, bot_route, server_route},
    report::{AUTH_REQUIRED, Report, cancelled, is_cancelled},
    terminal::{one_line, with_progress},
};

#[derive(Args)]
pub struct Add {
    #[command(flatten)]
    source: Source,
    /// Which server to take, if the text holds several
    #[arg(long, value_name = "NAME")]
    pick: Option<String>,
    /// The name to give it
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    answers: Answers,
    /// A bot that may use it. Can be repeated
    #[arg(long = "bot", value_name = "BOT")]
    bots: Vec<String>,
    /// Add it to the project that the working folder is in
    #[arg(long)]
    project: bool,
    /// Give it the folders or the full access that the text asks for
    #[arg(long)]
    allow_asked: bool,
    /// Put this bundle in the place of its installed version
    #[arg(long, conflicts_with_all = ["name", "project"])]
    update: bool,
    /// Keep it even if it does not work
    #[arg(long)]
    keep: bool,
    /// Ask nothing, as when there is no terminal
    #[arg(long, short)]
    yes: bool,
}

struct Adding<'a> {
    client: &'a Client,
    options: Add,
    keyboard: Option<Keyboard>,
    /// The route of the uploaded bundle, which is of no use afterwards.
    upload: Option<String>,
    /// The route of a server that is stored, but has neither worked nor been kept.
    unfinished: Option<String>,
    is_added: bool,
    /// Whether the text asked for access that it was not given.
    is_short_of_access: bool,
}

impl Add {
    pub async fn run(mut self, client: &Client) -> Result<Report> {
        let bots = names::bots(client, &self.bots).await?;
        self.source.read()?;
        // What it replaces is gone by the time that it is tested.
        self.keep |= self.update;
        let keyboard = Keyboard::of_person().filter(|_| !self.yes);
        let mut adding = Adding {
            client,
            options: self,
            keyboard,
            upload: None,
            unfinished: None,
            is_added: false,
            is_short_of_access: false,
        };
        let added = until_interrupted(adding.add(bots)).await;
        for leftover in [adding.unfinished, adding.upload].into_iter().flatten() {
            // If this fails, the server shows in `kitbag status`, and the upload lapses.
            let _ = client.delete(&leftover).await;
        }
        added.map_err(|problem| if adding.is_added { problem.hint("It was added all the same.") } else { problem })
    }
}

impl Adding<'_> {
    async fn add(&mut self, mut bots: Vec<Value>) -> Result<Report> {
        let (client, pick) = (self.client, self.options.pick.as_deref());
        let offer = self.options.source.offer(client, pick, self.keyboard.as_mut()).await?;
        let (Offer::Draft(shown) | Offer::Bundle(shown)) = &offer;
        self.upload = matches!(offer, Offer::Bundle(_)).then(|| format!("/api/mcp/bundles/{}", text(&shown["id"])));
        if let Some(keyboard) = &self.keyboard {
            let steps = items(&shown["steps"])
                .iter()
                .map(|step| one_line(&format!("{} {}", text(&step["text"]), text(&step["link"]))));
            let lines: Vec<_> =
                [one_line(&text(&shown["title"]))].into_iter().chain(cards::launch(shown)).chain(steps).collect();
            keyboard.say(&lines.join("\n  "));
        }
        let (server, report, failure) = loop {
            let server = self.store(&offer).await?;
            let (report, failure) = self.connect(&server).await?;
            match &failure {
                Some(failure) if failure.code != AUTH_REQUIRED && !self.options.keep => match self
                    .after(failure)
                    .await?
                {
                    AfterFailure::Keep => {}
                    AfterFailure::Discard => {
                        let mut failure = failure.clone().hint("It was not added. To keep it and mend it, add --keep.");
                        failure.hints.extend(self.is_short_of_access.then(|| asked::withheld(shown)));
                        return Ok(Report::new(json!({ "server": null, "test": report }), []).failing(Some(failure)));
                    }
                    AfterFailure::TryAgain => {
                        client.delete(&server_route(&server, "")).await?;
                        self.unfinished = None;
                        continue;
                    }
                },
                _ => {}
            }
            (self.unfinished, self.is_added) = (None, true);
            break (server, report, failure);
        };

        if bots.is_empty() && failure.is_none() {
            bots = self.choose_bots(&server, &success_of(&report, &server)).await?;
        }
        for bot in &bots {
            client.put::<Value>(&bot_route(bot, &format!("/mcp-servers/{}", text(&server["id"]))), &json!({})).await?;
        }
        let mut bots: Vec<Value> = client.get("/api/bots").await?;
        bots.retain(|bot| items(&bot["server_ids"]).contains(&server["id"]));
        let name = text(&server["name"]);
        let lines = [
            format!(
                "{} {name}, {}.",
                if self.options.update { "Updated" } else { "Added" },
                if failure.is_none() {
                    format!("with {}", tools_of(&report))
                } else {
                    "but it does not work yet".to_owned()
                }
            ),
            match bots.is_empty() {
                true => format!("No bot may use it yet. To let one, run `kitbag assign BOT {name}`."),
                false => format!("It is ticked for {}.", names::listed(&bots)),
            },
        ];
        let server: Value = client.get(&server_route(&server, "")).await?;
        let lines = lines.into_iter().chain(self.is_short_of_access.then(|| asked::withheld(shown)));
        Ok(Report::new(json!({ "server": server, "test": report }), lines).failing(failure))
    }

    /// Fills in the offer's fields, and makes it a server.
    async fn store(&mut self, offer: &Offer) -> Result<Value> {
        let (answers, keyboard) = (&self.options.answers, self.keyboard.as_mut());
        let (route, mut form) = match offer {
            Offer::Draft(_) if self.options.update => {
                return Err(Problem::invalid("Only a bundle is updated this way.").hint("Try `kitbag update NAME`."));
            }
            Offer::Draft(draft) => {
                let mut form = draft.clone();
                for (place, value) in answers.fill_inputs(&draft["inputs"], keyboard).await?.into_iter().enumerate() {
                    form["inputs"][place]["value"] = value.into();
                }
                self.is_short_of_access =
                    !asked::settle(&mut form, self.options.allow_asked, self.keyboard.as_mut()).await?;
                ("/api/mcp/servers".to_owned(), form)
            }
            Offer::Bundle(_) if self.options.project => {
                return Err(Problem::invalid("A bundle is installed for all projects.").hint("Leave out --project."));
            }
            Offer::Bundle(upload) => {
                let (settings, updated) =
                    (items(&upload["settings"]), Some(&upload["updates"]).filter(|_| self.options.update));
                if updated.is_some_and(Value::is_null) {
                    return Err(Problem::not_found("installed version of this bundle").hint("Leave out --update."));
                }
                let updated = updated.unwrap_or(&Value::Null);
                let is_kept = |setting: &Value| items(&updated["kept_settings"]).contains(&setting["key"]);
                let fields: Vec<_> =
                    settings.iter().map(|setting| Field::of_setting(setting, is_kept(setting))).collect();
                let filled = answers.fill(&fields, keyboard).await?;
                let given = settings.iter().zip(filled).filter(|(_, values)| !values.is_empty());
                let values: Map<_, _> = given
                    .map(|(setting, values)| {
                        let value = if setting["multiple"] == true { json!(values) } else { json!(values.concat()) };
                        (text(&setting["key"]), value)
                    })
                    .collect();
                (
                    format!("/api/mcp/bundles/{}/install", text(&upload["id"])),
                    json!({ "values": values, "replaces": updated["server"]["id"] }),
                )
            }
        };
        if let Some(keyboard) = &mut self.keyboard {
            keyboard.agrees("Connect?", true).await?.then_some(()).ok_or_else(cancelled)?;
        }
        if self.options.project {
            form["folder"] =
                working_folder().ok_or_else(|| Problem::invalid("The working folder cannot be read."))?.into();
        }
        loop {
            if let Some(name) = &self.options.name {
                (form["name"], form["title"]) = (json!(name), json!(name));
            }
            match (with_progress("Saving", self.client.post::<Value>(&route, &form)).await, &mut self.keyboard) {
                (Ok(server), _) => {
                    self.unfinished = (!self.options.update).then(|| server_route(&server, ""));
                    return Ok(server);
                }
                (Err(taken), Some(keyboard)) if taken.code == "name_taken" => {
                    self.options.name = Some(keyboard.ask(&format!("{} Another name: ", taken.error)).await?);
                }
                (Err(taken), None) if taken.code == "name_taken" => {
                    let can_update = matches!(offer, Offer::Bundle(upload) if upload["updates"].is_object());
                    let update = can_update.then(|| "To replace the installed version, add --update.".to_owned());
                    return Err(Problem { hints: Vec::from_iter(update), ..taken }.hint("Choose another with --name."));
                }
                (Err(problem), _) => return Err(problem),
            }
        }
    }

    /// Tests the server, with a sign-in between if it wants one and the person is there.
    async fn connect(&mut self, server: &Value) -> Result<(Value, Option<Problem>)> {
        let mut report = try_server(self.client, server).await?;
        if let Some(keyboard) = &mut self.keyboard
            && crate::runtimes::offer(self.client, &report, keyboard).await?
        {
            report = try_server(self.client, server).await?;
        }
        if let Some(keyboard) = self.keyboard.as_mut().filter(|_| report["code"] == AUTH_REQUIRED) {
            match SignIn::default().begin_and_wait(self.client, server, None, Some(keyboard)).await {
                Ok(()) => report = try_server(self.client, server).await?,
                Err(problem) if is_cancelled(&problem) => return Err(problem),
                Err(problem) => keyboard.say(&problem.to_string()),
            }
        }
        let failure = failure_of(&report, server)?;
        Ok((report, failure))
    }

    async fn after(&mut self, failure: &Problem) -> Result<AfterFailure> {
        let Some(keyboard) = &mut self.keyboard else { return Ok(AfterFailure::Discard) };
        keyboard.say(&failure.to_string());
        loop {
            match keyboard.ask("[t] Try again  [k] Keep for later  [d] Discard: ").await?.to_lowercase().as_str() {
                "t" => return Ok(AfterFailure::TryAgain),
                "k" => return Ok(AfterFailure::Keep),
                "d" => return Err(cancelled()),
                _ => {}
            }
        }
    }

    async fn choose_bots(&mut self, server: &Value, success: &str) -> Result<Vec<Value>> {
        let mut bots: Vec<Value> = self.client.get("/api/bots").await?;
        bots.retain(|bot| !items(&bot["server_ids"]).contains(&server["id"]));
        let Some(keyboard) = self.keyboard.as_mut().filter(|_| !bots.is_empty()) else { return Ok(Vec::new()) };
        keyboard.say(success);
        let options: Vec<_> = bots.iter().map(|bot| text(&bot["name"])).collect();
        let chosen =
            keyboard.choose("Which bots may use it? Numbers, or Enter for none:", &options, bots.len()).await?;
        Ok(chosen.into_iter().map(|place| bots[place].clone()).collect())
    }
}

enum AfterFailure {
    TryAgain,
    Keep,
    Discard,
}
