//! All that one bot may see and call at one moment. What is not in its offer does not exist for it.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::join_all;
use indexmap::IndexMap;
use kitbag_apps::App;
use kitbag_mcp::{Json, Object, vocabulary::List};
use kitbag_models::adapt_schema;

use super::{Caller, Reader, Scope, era, names, search};
use crate::{
    Kitbag, Result,
    activity::Subject,
    bots::Bot,
    project::Project,
    servers::Server,
    upstream::{Catalogue, Holder, Pins, Tool},
};

/// A server that has just failed is not started again for every list.
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// Models choose worse from more tools than this, and every request pays for all their definitions.
const MOST_TOOLS_FOR_A_MODEL: usize = 64;
/// Room under a provider's cap for the tools that the chat adds.
const CHAT_TOOLS: usize = 1;

/// The way to one tool.
#[derive(Clone)]
pub struct Route {
    pub server: Arc<Server>,
    pub tool: Arc<Tool>,
    pub subject: Arc<Subject>,
}

pub struct Offer {
    pub bot: Arc<Bot>,
    pub(super) project: Option<Project>,
    pub(super) servers: Vec<(Arc<Server>, Arc<Catalogue>)>,
    /// Ticked and enabled, but with no catalogue yet.
    pub(super) unlisted: Vec<Arc<Server>>,
    tools: IndexMap<String, Route>,
    /// Ticked, but not as they were pinned.
    pub(super) held: IndexMap<String, Route>,
    prompts: IndexMap<String, (Arc<Server>, Object)>,
    /// Whether a search tool stands in for the list of tools.
    pub is_searched: bool,
    reader: Reader,
    pub(super) index: OnceLock<kitbag_finder::Index>,
    digests: OnceLock<[u64; List::ALL.len()]>,
}

impl Offer {
    fn new(
        scope: &Scope,
        bot: Arc<Bot>,
        servers: Vec<(Arc<Server>, Arc<Catalogue>)>,
        unlisted: Vec<Arc<Server>>,
        pins: &Pins,
    ) -> Self {
        let offered_as = |full: String, own: &str| if scope.server.is_some() { own.to_owned() } else { full };

        let app = bot.app.filter(|_| scope.reader == Reader::App);
        let room = match scope.reader {
            Reader::Agent { name_room, .. } => name_room,
            _ => app.map_or(names::LONGEST, App::name_room),
        };
        // Unticked tools are named too, so that a tick never moves a name from one tool to another.
        let tools = servers.iter().flat_map(|(server, listed)| listed.tools.values().map(move |tool| (server, tool)));
        let pairs: Vec<_> = tools.clone().map(|(server, tool)| (server.name.as_str(), tool.name.as_str())).collect();
        let (held, tools): (IndexMap<_, _>, IndexMap<_, _>) = (tools.zip(names::assign(&pairs, room)))
            .filter(|((server, tool), _)| bot.has_ticked_tool(&server.id, &tool.name))
            .map(|((server, tool), name)| {
                let (server_id, own) = (Some(server.id.clone()), tool.name.clone());
                let subject =
                    Arc::new(Subject { server_id, server: server.name.clone(), tool: own, name: name.clone() });
                (offered_as(name, &tool.name), Route { server: server.clone(), tool: tool.clone(), subject })
            })
            .partition(|(_, route)| pins.holds_back(&route.server, &route.tool));

        let prompts: Vec<_> = (servers.iter())
            .flat_map(|(server, listed)| listed.prompts.iter().map(move |prompt| (server, prompt)))
            .filter_map(|(server, prompt)| Some((server, prompt.text("name")?, prompt)))
            .collect();
        let pairs: Vec<_> = prompts.iter().map(|(server, own, _)| (server.name.as_str(), &**own)).collect();
        let prompts = (prompts.iter().zip(names::assign(&pairs, names::LONGEST)))
            .map(|((server, own, prompt), name)| (offered_as(name, own), ((*server).clone(), (*prompt).clone())))
            .collect();
        let is_too_many = |max_tools: usize| tools.len() > MOST_TOOLS_FOR_A_MODEL.min(max_tools - CHAT_TOOLS);
        let passes_cap = app.and_then(App::max_tools).is_some_and(|cap| tools.len() > cap);
        let is_searched = scope.server.is_none()
            && (bot.tool_search
                || passes_cap
                || matches!(scope.reader, Reader::Model { max_tools } if is_too_many(max_tools)));
        let (index, digests) = Default::default();
        Self {
            project: scope.project_of(&bot),
            bot,
            tools,
            held,
            prompts,
            servers,
            unlisted,
            is_searched,
            reader: scope.reader,
            index,
            digests,
        }
    }

    pub fn route(&self, name: &str) -> Option<&Route> {
        self.tools.get(name)
    }

    pub(super) fn routes(&self) -> impl Iterator<Item = (&str, &Route)> {
        self.tools.iter().map(|(name, route)| (name.as_str(), route))
    }

    /// All the tools or, if they are searched, the search tools, the official ones and those that are `loaded`.
    pub fn tools_shown(&self, loaded: &[String]) -> Vec<Object> {
        let mut shown = if self.is_searched { search::definitions(self.reader) } else { Vec::new() };
        let is_shown =
            |name: &String, route: &Route| !self.is_searched || route.server.id.is_official() || loaded.contains(name);
        let tools = self.tools.iter().filter(|(name, route)| is_shown(name, route));
        shown.extend(tools.map(|(name, route)| route.tool.definition.clone().with("name", name.as_str())));
        if let Reader::Agent { adapted_for: Some(provider), .. } = self.reader {
            for tool in &mut shown {
                tool.set("inputSchema", adapt_schema(tool.get("inputSchema").unwrap_or(&Json::EMPTY_OBJECT), provider));
            }
        }
        shown
    }

    /// The server that has a prompt, and its own name for it.
    pub(super) fn prompt(&self, name: &str) -> Option<(&Arc<Server>, Json)> {
        self.prompts.get(name).and_then(|(server, prompt)| Some((server, prompt.get("name")?.clone())))
    }

    /// Resources keep their addresses, since results link to them. One that no server lists, as a template's or a
    /// result's, goes to the server that lists the most similar.
    pub(super) fn server_of_resource(&self, uri: &str) -> Option<&Arc<Server>> {
        let likeness = |item: &Object| {
            let listed = item.text("uri").or_else(|| item.text("uriTemplate")).unwrap_or_default();
            let shared = listed.bytes().zip(uri.bytes()).take_while(|(a, b)| a == b).count();
            (listed == uri, listed.as_bytes().get(shared) == Some(&b'{'), shared)
        };
        let offering = self.servers.iter().filter(|(_, listed)| listed.greeting.offers("resources"));
        let best = offering
            .rev()
            .max_by_key(|(_, listed)| listed.resources.iter().chain(&listed.templates).map(likeness).max());
        best.map(|(server, _)| server)
    }

    pub(super) fn items(&self, list: List, is_modern: bool) -> Json {
        let named = |name: &String, item: &Object| item.clone().with("name", name.as_str());
        let items: Vec<Object> = match list {
            List::Tools => (self.tools_shown(&[]).into_iter())
                .map(|tool| if is_modern { tool } else { era::legacy_tool(tool) })
                .collect(),
            List::Prompts => self.prompts.iter().map(|(name, (_, prompt))| named(name, prompt)).collect(),
            List::Resources | List::Templates => {
                self.servers.iter().flat_map(|(_, listed)| listed.items(list)).collect()
            }
        };
        Json::array(items.into_iter().map(Json::from))
    }

    pub(super) fn digest(&self, list: List) -> u64 {
        // A bot hears that a server's list has changed at once, and again when the person has approved.
        let held: Vec<_> = self.held.keys().collect();
        let digest = |list| {
            BuildHasherDefault::<DefaultHasher>::new()
                .hash_one((self.items(list, true), (list == List::Tools).then_some(&held)))
        };
        self.digests.get_or_init(|| List::ALL.map(digest))[list as usize]
    }
}

impl Kitbag {
    pub(crate) fn offer(&self, scope: &Scope) -> Result<Arc<Offer>> {
        // First, because a save that it notices empties the cache.
        self.servers_in(scope.project_of(&*self.bots.get(&scope.bot)?).as_ref());
        if let Some(offer) = self.gateway.offers.lock().get(scope) {
            return Ok(offer.clone());
        }
        let changes = *self.gateway.changes.borrow();
        let (all, bot) = (self.servers.current(), self.bots.get(&scope.bot)?);
        let (mut servers, mut unlisted) = (Vec::new(), Vec::new());
        let project = scope.project_of(&bot);
        self.ask_for_trust(&all, &bot, scope.conversation.as_ref(), project.as_ref());
        let is_offered = |server: &&Arc<Server>| {
            all.is_usable_from(project.as_ref(), server) && bot.has_ticked(server) && scope.covers(server)
        };
        let holder = Holder { bot: bot.id.clone(), project: project.clone() };
        for server in all.seen_from(project.as_ref()).into_iter().filter(is_offered) {
            match self.catalogues.get(server, Some(&holder)) {
                Some(catalogue) => servers.push((server.clone(), catalogue)),
                None => unlisted.push(server.clone()),
            }
        }
        let offer = Arc::new(Offer::new(scope, bot, servers, unlisted, &self.pins));
        let changed: IndexMap<_, _> = offer.held.values().map(|route| (&route.server.id, &route.server)).collect();
        changed.values().for_each(|server| self.ask_about_tools(server, Some(&offer.bot), false));
        let mut offers = self.gateway.offers.lock();
        // A bot can name any number of servers that it does not have.
        let is_of_nothing = scope.server.is_some() && offer.servers.is_empty();
        if changes == *self.gateway.changes.borrow() && !is_of_nothing {
            offers.insert(scope.clone(), offer.clone());
        }
        Ok(offer)
    }

    /// Starts to fetch the catalogues that `offer` lacks. Each future ends with its fetch, or when that has taken
    /// `patience`.
    pub(super) fn fetch_unlisted<'a>(
        self: &Arc<Self>,
        offer: &'a Offer,
        patience: Duration,
    ) -> Vec<(&'a Arc<Server>, impl Future<Output = ()> + use<>)> {
        let is_due = |server: &&Arc<Server>| self.health.time_since_failure(server).is_none_or(|ago| ago > RETRY_AFTER);
        let fetch = |server| (server, self.fetch_catalogue(server, offer.project.as_ref(), patience));
        offer.unlisted.iter().filter(is_due).map(fetch).collect()
    }

    /// The offer, once servers that have never been listed have had `patience` to answer.
    pub(crate) async fn settled_offer(self: &Arc<Self>, scope: &Scope, patience: Duration) -> Result<Arc<Offer>> {
        let offer = self.offer(scope)?;
        if offer.unlisted.is_empty() {
            return Ok(offer);
        }
        join_all(self.fetch_unlisted(&offer, patience).into_iter().map(|(_, fetch)| fetch).collect::<Vec<_>>()).await;
        self.offer(scope)
    }

    pub(crate) fn is_still_offered(&self, caller: &Caller, route: &Route) -> bool {
        let is_same = |now: &Route| {
            now.server.id == route.server.id
                && now.server.fingerprint == route.server.fingerprint
                && now.tool.name == route.tool.name
        };
        self.offer(&caller.session.scope_now()).is_ok_and(|offer| offer.tools.values().any(is_same))
    }
}
