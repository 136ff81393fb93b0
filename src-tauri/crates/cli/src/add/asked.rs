//! The access that pasted text asks for, which a server gets only if the person says so.

use kitbag_core::Result;
use serde_json::{Value, json};

use crate::{
    client::{items, text},
    keyboard::Keyboard,
};

/// Ends the sentence "The text asks for". Folders are quoted, so that none can pass for Kitbag's words.
fn described(asked: &Value) -> String {
    let folders = std::iter::once(&asked["cwd"]).filter(|cwd| cwd.is_string()).chain(items(&asked["folders"]));
    let full = (asked["full"] == true).then(|| "full access to this computer".to_owned());
    let parts: Vec<_> =
        full.into_iter().chain(folders.map(|folder| format!("the folder {:?}", text(folder)))).collect();
    parts.join(" and ")
}

/// Puts what `draft` asks for into it, if that is agreed. Says whether it now has all that it asks for.
pub async fn settle(draft: &mut Value, is_agreed: bool, keyboard: Option<&mut Keyboard>) -> Result<bool> {
    let asked = draft["asks_for"].clone();
    let is_allowed = match keyboard {
        _ if asked.is_null() => return Ok(true),
        Some(keyboard) if !is_agreed => {
            keyboard.agrees(&format!("The text asks for {}. Allow that?", described(&asked)), false).await?
        }
        _ => is_agreed,
    };
    if is_allowed {
        let network = draft["access"]["network"] != false;
        draft["access"] = json!({ "folders": asked["folders"], "full": asked["full"], "network": network });
        draft["cwd"] = asked["cwd"].clone();
    }
    Ok(is_allowed)
}

pub fn withheld(draft: &Value) -> String {
    format!("The text asks for {}, which it gets only with --allow-asked.", described(&draft["asks_for"]))
}
