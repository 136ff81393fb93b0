//! Cards: what the person is asked, and what each answer does.

mod card;
mod cards;
mod server_change;
mod tool_change;
mod trust;
mod verdict;

pub use card::{Card, Decision, Question, Reason, Verdict};
pub(crate) use cards::Cards;
pub use server_change::{Operation, ServerChange};
pub use tool_change::ToolChange;
