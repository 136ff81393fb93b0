//! Decides whether a call may run, and asks the person when it has to.

use std::{sync::Arc, time::Duration};

use kitbag_mcp::Json;

use super::{Caller, Route};
use crate::{
    Kitbag,
    activity::{CallStatus, Field, Recording},
    approvals::{Decision, Question, Reason, Verdict},
    bots::{ApprovalMode, Bot},
    ids, official,
    secrets::Mask,
    servers::Server,
};

/// An unanswered card counts as denied after this long.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

/// Leave to send one call. Only [`Kitbag::approve`] can make one.
pub(super) struct Permit(Route);

impl Permit {
    pub fn route(&self) -> &Route {
        &self.0
    }
}

/// Why a call may not run.
pub(crate) enum Denial {
    /// With words for the bot.
    Refused(String),
    Unanswered,
    /// The bot left before the person answered.
    Abandoned,
}

impl Denial {
    pub fn status_and_words(&self) -> (CallStatus, &str) {
        match self {
            Self::Refused(words) => (CallStatus::Denied, words),
            Self::Unanswered => (
                CallStatus::Denied,
                "This call's card was withdrawn, or not approved within 5 minutes, so it did not run.",
            ),
            Self::Abandoned => (CallStatus::Cancelled, "The bot left before this call was approved."),
        }
    }
}

fn reason_to_ask(bot: &Bot, route: &Route, arguments: &Json) -> Option<Reason> {
    if official::asks_for_itself(route, arguments) {
        return None;
    }
    if bot.has_seen_mask && Mask::appears_in(arguments) {
        return Some(Reason::HoldsMask);
    }
    let reason = match bot.approval_mode {
        ApprovalMode::AlwaysAsk => Reason::AlwaysAsk,
        // All that is left of the official server only reads.
        ApprovalMode::AskWhenRisky if route.tool.is_risky && !route.server.id.is_official() => Reason::Risky,
        ApprovalMode::AskWhenRisky | ApprovalMode::NeverAsk => return None,
    };
    bot.standing_approval(&route.server.id, &route.tool.name, "").is_none().then_some(reason)
}

/// The same for the same arguments, in whatever order they come.
fn digest_of(arguments: &Json) -> String {
    let members = arguments.object().unwrap_or_default();
    let mut members: Vec<_> = members.iter().map(|(name, value)| (name, value.as_str())).collect();
    members.sort_by_key(|(name, _)| *name);
    ids::digest(Json::of(&members).as_str())
}

impl Kitbag {
    pub(super) async fn approve(
        self: &Arc<Self>,
        caller: &Caller,
        bot: &Bot,
        route: Route,
        arguments: &Json,
        recording: &mut Recording,
    ) -> Result<Permit, Denial> {
        let Some(reason) = reason_to_ask(bot, &route, arguments) else { return Ok(Permit(route)) };
        let digest = digest_of(arguments);
        if let Some(once) = bot.standing_approval(&route.server.id, &route.tool.name, &digest) {
            let (bot, once) = (bot.id.clone(), once.id.clone());
            // Of two like calls at once, only the one that manages to withdraw the approval has it.
            if self.blocking(move |kitbag| kitbag.withdraw_approval(&bot, &once)).await.is_ok() {
                return Ok(Permit(route));
            }
        }
        let question = Question::ToolCall {
            name: route.subject.name.clone(),
            tool: route.tool.name.clone(),
            description: route.tool.description(),
            fields: Field::all_of(arguments),
            // Unmasked: the person has to be able to see that a bot is about to send a real key somewhere.
            arguments: arguments.clone(),
            reason,
        };
        recording.wait_for_card(digest);
        let verdict = self.put_to_person(caller, bot, &route.server, question).await;
        // The wait was long enough for anything to have changed.
        let is_offered = self.is_still_offered(caller, &route);
        if !is_offered || matches!(verdict, Ok(_) | Err(Denial::Refused(_))) {
            recording.card_answered();
        }
        match verdict {
            Ok(_) | Err(Denial::Unanswered) if !is_offered => Err(Denial::Refused(
                "The call did not run: its server changed, or was unticked, while it waited.".into(),
            )),
            verdict => verdict.map(|_| Permit(route)),
        }
    }

    /// Raises a card for a call, and gives the verdict if it is a yes.
    pub(crate) async fn put_to_person(
        &self,
        caller: &Caller,
        bot: &Bot,
        server: &Arc<Server>,
        question: Question,
    ) -> Result<Verdict, Denial> {
        let waiting = self.cards.ask(bot, caller.conversation(), server, question, PATIENCE);
        let verdict =
            caller.wait_for_person(waiting, "Waiting for approval in Kitbag").await.ok_or(Denial::Abandoned)?;
        match verdict.ok_or(Denial::Unanswered)? {
            Verdict { decision: Decision::Deny, message, .. } => {
                let message = message.filter(|message| !message.trim().is_empty());
                let message = message.map(|message| format!(" They said: {message}")).unwrap_or_default();
                Err(Denial::Refused(format!("The person denied this call, so it did not run.{message}")))
            }
            verdict => Ok(verdict),
        }
    }
}
