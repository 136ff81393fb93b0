//! Finds out which project an editor has open. It starts its bridge wherever it likes, but its roots tell.

use std::{sync::Arc, time::Duration};

use kitbag_mcp::{Json, Notification, Object, vocabulary::List};
use tokio::time::{Instant, timeout_at};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use url::Url;

use super::{Caller, Session, caller::Channel, questions::Query};
use crate::{Kitbag, project::Project};

const METHOD: &str = "roots/list";
const PATIENCE: Duration = Duration::from_secs(2);

impl Session {
    /// Has the next request ask for the roots, if this is an app that has any.
    pub(super) fn doubt_roots(&self) -> bool {
        let mut state = self.state.lock();
        state.must_ask_roots = self.is_bridge() && state.capabilities.can_answer(METHOD, &Object::new());
        state.must_ask_roots
    }

    /// Another folder may have other tools, and the list that this prompts finds out.
    pub(super) fn roots_changed(&self) {
        if self.doubt_roots() {
            self.tell(Notification::new(&List::Tools.change_notification(), Object::new()));
        }
    }
}

/// A question for the roots that has been sent.
pub(super) struct Locating {
    deadline: Instant,
    done: CancellationToken,
    /// A newer question makes this one's answer out of date.
    _asking: AbortOnDropHandle<()>,
}

impl Kitbag {
    /// Waits a moment for the roots, if they are in doubt. A late answer still counts, and is announced as a change.
    pub(super) async fn locate_by_roots(self: &Arc<Self>, caller: &Caller) {
        let session = &caller.session;
        let must_ask = std::mem::take(&mut session.state.lock().must_ask_roots);
        if must_ask {
            let (caller, done) =
                (Caller::legacy(session, Channel::new(caller.stream(), None)), CancellationToken::new());
            let (kitbag, finished) = (self.clone(), done.clone().drop_guard());
            let asking = self.runtime.spawn(async move {
                kitbag.take_roots(&caller).await;
                drop(finished);
            });
            let (deadline, _asking) = (Instant::now() + PATIENCE, AbortOnDropHandle::new(asking));
            session.state.lock().locating = Some(Locating { deadline, done, _asking });
        }
        let waiting = session.state.lock().locating.as_ref().map(|locating| (locating.deadline, locating.done.clone()));
        if let Some((deadline, done)) = waiting.filter(|(_, done)| !done.is_cancelled()) {
            let _ = timeout_at(deadline, done.cancelled()).await;
        }
    }

    async fn take_roots(self: &Arc<Self>, caller: &Caller) {
        let query = Query { key: String::new(), method: METHOD.to_owned(), params: Object::new() };
        let Some(Ok(answer)) = caller.session.ended.run_until_cancelled(self.ask_legacy_bot(caller, query)).await
        else {
            return;
        };
        let roots = answer.get("roots").and_then(Json::items).unwrap_or_default().into_iter();
        let folders = roots.filter_map(|root| Url::parse(&root.object()?.text("uri")?).ok()?.to_file_path().ok());
        let finding = self.blocking(move |kitbag| {
            let projects: Vec<_> = folders.filter_map(|folder| Project::around(&folder, &kitbag.home)).collect();
            projects.iter().find(|project| project.config_file().exists()).or(projects.first()).cloned()
        });
        let project = finding.await;
        *caller.session.rooted.lock() = project;
        // So that the session hears of the lists that this has changed.
        self.gateway.changes.send_modify(|_| {});
    }
}
