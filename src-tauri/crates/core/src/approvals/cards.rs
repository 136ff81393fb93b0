//! The questions that wait for the person. A card lasts only as long as whoever asked is still waiting; what is left
//! of it afterwards is in the activity record.

use std::{sync::Arc, time::Duration};

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Card, Question, Verdict};
use crate::{
    Kind, Problem, Result,
    bots::{Bot, Roster},
    desktop::{Notification, Notifier},
    events::{Event, Events},
    home::Home,
    ids::{CardId, ConversationId, ServerId},
    servers::{Server, Snapshot},
};

/// How many closed cards are remembered, to tell "already answered" from "no such card".
const REMEMBERED: usize = 1000;
/// With this many waiting from one burst, another notification tells the person nothing new.
const MAX_NOTIFIED: usize = 5;
const BURST_MS: i64 = 60_000;
const POSTED_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Waiting {
    pub card: Card,
    server: Arc<Server>,
    pub verdict: oneshot::Sender<Verdict>,
    headline: String,
    _notification: Option<Notification>,
}

pub struct Cards {
    waiting: Mutex<IndexMap<CardId, Waiting>>,
    closed: Mutex<std::collections::VecDeque<CardId>>,
    posting: Mutex<()>,
    events: Events,
    notifier: Notifier,
}

/// Takes the card away when its asker stops waiting, for whatever reason.
struct Raised<'a>(&'a Cards, CardId);

impl Drop for Raised<'_> {
    fn drop(&mut self) {
        self.0.withdraw(&self.1);
    }
}

impl Cards {
    pub(crate) fn new(home: &Home, events: Events) -> Self {
        let notifier = Notifier::new(home);
        Self { waiting: Mutex::default(), closed: Mutex::default(), posting: Mutex::default(), events, notifier }
    }

    pub(crate) fn list(&self) -> Vec<Card> {
        self.each(|waiting| waiting.card.clone())
    }

    pub(crate) fn headlines(&self) -> Vec<String> {
        self.each(|waiting| waiting.headline.clone())
    }

    fn each<T>(&self, part: impl Fn(&Waiting) -> T) -> Vec<T> {
        // One that is waited for is taken away by its asker.
        self.withdraw_where(|waiting| waiting.verdict.is_closed() && waiting.card.expires_at < crate::now());
        self.waiting.lock().values().map(part).collect()
    }

    pub(crate) fn count_for(&self, server: &ServerId) -> usize {
        self.waiting.lock().values().filter(|waiting| waiting.card.server_id == *server).count()
    }

    /// Waits for the person's verdict. `None` if there was none in time, or the card was withdrawn.
    pub(crate) async fn ask(
        &self,
        bot: &Bot,
        conversation: Option<&ConversationId>,
        server: &Arc<Server>,
        question: Question,
        patience: Duration,
    ) -> Option<Verdict> {
        let (id, answer) = self.raise(bot, conversation, server, question, patience);
        let _raised = Raised(self, id);
        tokio::time::timeout(patience, answer).await.ok()?.ok()
    }

    /// Shows a card until it is answered or withdrawn.
    fn raise(
        &self,
        bot: &Bot,
        conversation: Option<&ConversationId>,
        server: &Arc<Server>,
        question: Question,
        patience: Duration,
    ) -> (CardId, oneshot::Receiver<Verdict>) {
        let (headline, body) = question.notification(bot, server);
        let (id, created_at) = (CardId::generate(), crate::now());
        let card = Card {
            id: id.clone(),
            bot_id: bot.id.clone(),
            bot_name: bot.name.to_string(),
            conversation_id: conversation.cloned(),
            server_id: server.id.clone(),
            server: server.name.clone(),
            server_title: server.title().to_owned(),
            created_at,
            expires_at: created_at + patience.as_millis() as i64,
            question,
        };
        let (verdict, answer) = oneshot::channel();
        let mut waiting = self.waiting.lock();
        let burst = waiting.values().rev().take_while(|earlier| created_at - earlier.card.created_at < BURST_MS);
        let is_news = burst.take(MAX_NOTIFIED).count() < MAX_NOTIFIED;
        let _notification = is_news.then(|| self.notifier.notify(headline.clone(), body));
        waiting.insert(id.clone(), Waiting { card, server: server.clone(), verdict, headline, _notification });
        self.events.send(Event::ApprovalsChanged);
        (id, answer)
    }

    /// Shows a card that nothing waits for, for a day.
    pub(crate) fn post(
        &self,
        bot: &Bot,
        conversation: Option<&ConversationId>,
        server: &Arc<Server>,
        question: Question,
    ) {
        self.raise(bot, conversation, server, question, POSTED_FOR);
    }

    /// The same, unless the server already has a card that `is_like` it.
    pub(crate) fn post_unless(
        &self,
        is_like: impl Fn(&Question) -> bool,
        bot: &Bot,
        conversation: Option<&ConversationId>,
        server: &Arc<Server>,
        question: impl FnOnce() -> Question,
    ) {
        let _one_at_a_time = self.posting.lock();
        if !self
            .waiting
            .lock()
            .values()
            .any(|Waiting { card, .. }| card.server_id == server.id && is_like(&card.question))
        {
            self.post(bot, conversation, server, question());
        }
    }

    fn withdraw(&self, id: &CardId) {
        self.take(id);
    }

    pub(super) fn find(&self, id: &CardId) -> Result<(Card, Arc<Server>)> {
        let found = self.waiting.lock().get(id).map(|waiting| (waiting.card.clone(), waiting.server.clone()));
        found.ok_or_else(|| self.gone(id))
    }

    pub(super) fn take(&self, id: &CardId) -> Option<Waiting> {
        let waiting = self.waiting.lock().shift_remove(id)?;
        let mut closed = self.closed.lock();
        closed.truncate(REMEMBERED);
        closed.push_front(id.clone());
        self.events.send(Event::ApprovalsChanged);
        Some(waiting)
    }

    pub(super) fn gone(&self, id: &CardId) -> Problem {
        match self.closed.lock().contains(id) {
            true => Problem::new(
                Kind::Conflict,
                "already_answered",
                "That card has been answered, or is no longer waiting.",
            ),
            false => Problem::not_found("card"),
        }
    }

    /// Takes away the cards whose bot or server has gone or changed.
    pub(crate) fn withdraw_unused(&self, servers: &Snapshot, bots: &Roster) {
        self.withdraw_where(|Waiting { card, server, .. }| {
            let is_for_all = matches!(card.question, Question::ToolChange { .. });
            servers.still_current(server).is_none_or(|now| now.definition.shared != server.definition.shared)
                || !bots.get(&card.bot_id).is_ok_and(|bot| is_for_all || bot.has_ticked(server))
        });
    }

    pub(crate) fn withdraw_about(&self, server: &ServerId, is_moot: impl Fn(&Question) -> bool) {
        self.withdraw_where(|Waiting { card, .. }| card.server_id == *server && is_moot(&card.question));
    }

    fn withdraw_where(&self, is_moot: impl Fn(&Waiting) -> bool) {
        let moot: Vec<CardId> =
            self.waiting.lock().values().filter(|waiting| is_moot(waiting)).map(|moot| moot.card.id.clone()).collect();
        moot.iter().for_each(|id| self.withdraw(id));
    }
}
