//! Keeps each server once, in the variant that is easiest for a novice.

use std::{collections::HashSet, hash::Hash};

use indexmap::IndexMap;

use crate::{
    Draft, Input, InputKind, MAX_SERVERS, address, inputs,
    mention::{Mention, Source},
    name::{self, Names},
    program::{self, Origin},
    refusal::Reason,
    scan::Findings,
    stdio::over_stdio,
    words::{self, listed},
    wrappers,
};

/// The really different ways to have a server, easiest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Way {
    Online,
    Package,
    Container,
    /// The person must install or build it first.
    Installed,
    /// The person must start it themselves, in a terminal.
    SelfHosted,
}

struct Candidate {
    mention: Mention,
    title: String,
    inputs: Vec<Input>,
    way: Way,
    /// The package, image or address, without what varies between clients.
    identity: String,
    /// It would wait on a port, or speaks the older protocol.
    is_awkward: bool,
    /// Its command was made for a port, and has been changed.
    is_turned: bool,
}

pub(crate) fn drafts(findings: Findings) -> Result<Vec<Draft>, Reason> {
    let mut all: Vec<Candidate> = findings.mentions.into_iter().map(Candidate::new).collect::<Result<_, _>>()?;
    if findings.is_document {
        all = without_asides(all);
        all = best_of_each(all, |candidate| candidate.identity.clone());
        all = best_of_each(all, |candidate| (candidate.way, candidate.stem().concat()));
        all = without_harder_ways(all);
    } else {
        all = best_of_each(all, |candidate| (candidate.identity.clone(), candidate.title.clone()));
    }
    if all.len() > MAX_SERVERS {
        return Err(Reason::TooManyServers);
    }
    let mut names = Names::new(all.iter().filter_map(|candidate| candidate.mention.name.as_ref()));
    let draft = |Candidate { mention, title, inputs, way, .. }| {
        let name = names.claim(&title, mention.name.is_some(), (way == Way::Container).then_some("docker"));
        Draft { name, title, launch: mention.launch, options: mention.options, inputs }
    };
    Ok(all.into_iter().map(draft).collect())
}

impl Candidate {
    fn new(mut mention: Mention) -> Result<Self, Reason> {
        let turned = over_stdio(&mention.launch);
        let is_turned = turned.is_some();
        mention.launch = turned.unwrap_or(mention.launch);
        let launch = &mention.launch;
        let (way, identity, is_awkward) = if let Some(url) = &launch.url {
            let (host, path) = address::host_and_path(url);
            let way = if address::is_loopback(url) { Way::SelfHosted } else { Way::Online };
            (way, host + path.trim_end_matches("/sse").trim_end_matches("/mcp"), path.ends_with("/sse"))
        } else {
            let subject = program::subject(launch.command.as_deref().unwrap_or_default(), &launch.args);
            let way = match subject.origin {
                Origin::Package => Way::Package,
                // A published image has its publisher's name in front.
                Origin::Image if subject.text.contains('/') || !program::speaks_of_mcp(subject.text) => Way::Container,
                Origin::Image | Origin::Script | Origin::Program => Way::Installed,
            };
            let publishes =
                wrappers::container_options(launch).iter().any(|option| listed("-p --publish -d --detach", option));
            let listens =
                launch.env.iter().any(|(name, value)| words::has(name, "transport") && words::has(value, "http sse"));
            (way, format!("{}:{}", way as u8, subject.bare_name()), subject.listens() || publishes || listens)
        };
        let title = mention.name.clone().unwrap_or_else(|| name::derive_title(launch));
        Ok(Self {
            inputs: inputs::find(launch, &mention.prompts)?,
            title,
            way,
            identity,
            is_awkward,
            is_turned,
            mention,
        })
    }

    fn is_declared(&self) -> bool {
        self.mention.source <= Source::InstallLink
    }

    /// The words of the title that say which service it is.
    fn stem(&self) -> Vec<String> {
        let mut words = words::split(&self.title);
        words.retain(|word| !listed("mcp server remote local http sse stdio docker dev api my", word));
        words
    }

    fn asks_for_key(&self) -> bool {
        self.inputs.iter().any(|input| input.kind == InputKind::Secret)
    }
}

/// Drops the commands and addresses that a page shows in passing, when it also shows something better.
fn without_asides(mut all: Vec<Candidate>) -> Vec<Candidate> {
    let stands_alone = |candidate: &Candidate| match candidate.way {
        Way::Online => candidate.identity.starts_with("mcp.") || candidate.mention.source == Source::Line,
        Way::Package | Way::Container => program::speaks_of_mcp(&candidate.identity) && !candidate.is_awkward,
        Way::Installed | Way::SelfHosted => false,
    };
    let declared: HashSet<Way> =
        all.iter().filter(|candidate| candidate.is_declared()).map(|candidate| candidate.way).collect();
    let is_good = |candidate: &Candidate| {
        // A service with many servers lists them in a table, and shows the settings for one.
        let is_one_of_many = candidate.way == Way::Online && candidate.identity.contains(".mcp.");
        candidate.is_declared() || is_one_of_many || (stands_alone(candidate) && !declared.contains(&candidate.way))
    };
    if all.iter().any(is_good) {
        all.retain(is_good);
    }
    all
}

/// Drops a way that needs a terminal when the same service can be had without one, and puts the easiest first.
fn without_harder_ways(mut all: Vec<Candidate>) -> Vec<Candidate> {
    if all.iter().all(|candidate| candidate.mention.snippet == all[0].mention.snippet) {
        return all;
    }
    if all.iter().any(|candidate| candidate.way == Way::Package && !candidate.is_awkward) {
        all.retain(|candidate| candidate.way != Way::Container || !candidate.is_awkward);
    }
    for hard in [Way::SelfHosted, Way::Installed] {
        let easier: HashSet<String> =
            all.iter().filter(|candidate| candidate.way < hard).flat_map(Candidate::stem).collect();
        let is_covered = |stem: Vec<String>| {
            !easier.is_empty() && (stem.is_empty() || stem.iter().any(|word| easier.contains(word)))
        };
        all.retain(|candidate| candidate.way != hard || !is_covered(candidate.stem()));
    }
    all.sort_by_key(|candidate| candidate.way);
    all
}

/// Keeps the best candidate of each key, and any that were written beside it.
fn best_of_each<K: Hash + Eq>(all: Vec<Candidate>, key: impl Fn(&Candidate) -> K) -> Vec<Candidate> {
    let mut groups: IndexMap<K, Vec<(usize, Candidate)>> = IndexMap::new();
    for (position, candidate) in all.into_iter().enumerate() {
        groups.entry(key(&candidate)).or_default().push((position, candidate));
    }
    let mut kept = Vec::new();
    for group in groups.into_values() {
        // A local server that most variants give a key to will not start without one. An online one shown
        // without a key offers to sign in, which is easier.
        let wants_key = group.iter().filter(|(_, candidate)| candidate.asks_for_key()).count() * 2 >= group.len();
        let effort = |candidate: &Candidate| {
            let fit = match candidate.way {
                Way::Online => candidate.inputs.len() + candidate.mention.launch.headers.len(),
                _ => usize::from(wants_key && !candidate.asks_for_key()),
            };
            let rare_runner = candidate.way == Way::Package
                && !listed("npx uvx", candidate.mention.launch.command.as_deref().unwrap_or_default());
            (
                candidate.is_awkward,
                candidate.is_turned,
                rare_runner,
                !candidate.is_declared(),
                fit,
                candidate.mention.source,
            )
        };
        let best = group.iter().map(|(_, candidate)| candidate).min_by_key(|candidate| effort(candidate));
        let snippet = best.map(|best| best.mention.snippet);
        kept.extend(group.into_iter().filter(|(_, candidate)| Some(candidate.mention.snippet) == snippet));
    }
    kept.sort_by_key(|(position, _)| *position);
    kept.into_iter().map(|(_, candidate)| candidate).collect()
}
