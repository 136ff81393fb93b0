//! Takes the secrets out of a definition on its way to the file, and puts back those that a form left masked.

use std::{collections::HashSet, convert::Infallible};

use super::{
    text::{Text, reference_to},
    transport::{Place, Transport},
};
use crate::{
    Problem, Result,
    ids::{self, ServerId},
    secrets::{
        MASK, Secret,
        credentials::{merge, splice},
        encodings,
    },
};

/// A shorter one, such as the password `postgres`, may be in an argument by chance.
const SHORTEST_REPEATED_KEY: usize = 12;

/// What a secret inside an argument or an address is called there, such as `--api-key` or `token=`.
fn label(place: Place, text: &str, start: usize) -> String {
    let lead_in = text[..start].rsplit(['?', '&', ';', ',', ' ']).next().unwrap_or_default();
    let lead_in = lead_in.rsplit_once('/').map_or(lead_in, |(_, name)| name);
    format!("{} {lead_in}", place.flag().unwrap_or_default())
}

/// A secret of the old definition, and what a form that leaves it masked would say about it.
struct Stored<'a> {
    field: String,
    label: String,
    /// The whole text that it stands in, masked.
    shown: String,
    written: &'a str,
}

fn stored_in(old: &Transport) -> Vec<Stored<'_>> {
    let mut stored = Vec::new();
    for (place, text) in old.texts() {
        let (written, is_whole) = (text.as_written(), place.setting().is_some());
        let parts =
            if is_whole { std::iter::once(0..written.len()).collect() } else { text.secret_parts(place.flag()) };
        let shown = if is_whole { text.masked_whole() } else { text.masked(place.flag()) };
        let masks = shown.match_indices(MASK).map(|(start, _)| start);
        stored.extend(parts.into_iter().zip(masks).map(|(part, mask)| Stored {
            field: place.field(),
            label: label(place, &shown, mask),
            shown: shown.clone(),
            written: &written[part],
        }));
    }
    stored
}

/// Replaces each mask in `new` by what it stood for in `old`. Where that is in doubt the value has to be typed again,
/// or one host could get another's password.
pub fn restore_masked(new: &Transport, old: Option<&Transport>) -> Result<Transport> {
    let stored = old.map(stored_in).unwrap_or_default();
    let new_texts = new.texts();
    let mut used = HashSet::new();
    let mut stood_for = |place: Place, written: &str, start: usize| {
        let (field, label) = (place.field(), label(place, written, start));
        let alike: Vec<_> =
            stored.iter().enumerate().filter(|(_, old)| old.field == field && old.label == label).collect();
        let same: Vec<_> = alike.iter().filter(|(_, old)| old.shown == written).collect();
        let is_twin = |(other, text): &&(Place, &Text)| {
            other.field() == field && other.flag() == place.flag() && text.as_written() == written
        };
        // Twins can be told apart only by their order, which says nothing once one of them has gone.
        let is_clear = alike.len() == 1
            || same.len() <= 1
            || same.len() <= new_texts.iter().filter(is_twin).count() * written.matches(MASK).count();
        let candidates = if alike.len() == 1 { alike.iter().collect() } else { same };
        candidates.into_iter().filter(|_| is_clear).find(|(index, _)| used.insert(*index)).map(|(_, old)| old.written)
    };
    let had_header = |name: &str| matches!(old, Some(Transport::Http { headers, .. }) if headers.keys().any(|old| old.eq_ignore_ascii_case(name)));
    new.try_map(|place, text| {
        let written = text.as_written();
        let masks = written.match_indices(MASK).map(|(start, _)| start..start + MASK.len());
        let restored = splice(written, masks, |mask| {
            let kept = stood_for(place, written, mask.start);
            match (kept, place) {
                (Some(kept), _) => Ok(kept.to_owned()),
                // The address has moved to another origin, which must not get what was entered for the old one.
                (None, Place::Header(name, _)) if written == MASK && had_header(name) => Ok(String::new()),
                (None, _) => Err(Problem::invalid(format!(
                    "Kitbag has no stored value for the {MASK} in {}.",
                    place.setting().or(place.flag()).unwrap_or("this server's command or address")
                ))
                .hint("Type the value in again.")),
            }
        });
        restored.map(Text::new)
    })
}

/// Replaces each secret by a reference, and returns the secrets to store. `declared` are values that the person typed
/// into a secret field. Texts that are `left_alone` stay as they were typed into the file.
pub fn seal(
    transport: &Transport,
    owner: &ServerId,
    declared: &[String],
    left_alone: Option<&Transport>,
) -> (Transport, Vec<Secret>) {
    let left_alone: Vec<(String, &Text)> =
        left_alone.iter().flat_map(|old| old.texts()).map(|(place, text)| (place.field(), text)).collect();
    // A key that is repeated in an argument or the address is as secret there.
    let settings = transport.texts().into_iter().filter_map(|(place, text)| Some((place.setting()?, text)));
    let keys = settings.flat_map(|(name, text)| {
        text.plain_credentials(Some(name)).into_iter().map(move |key| &text.as_written()[key])
    });
    let keys = keys.filter(|key| key.len() >= SHORTEST_REPEATED_KEY).chain(declared.iter().map(String::as_str));
    let forms: Vec<String> = keys.flat_map(encodings::textual).collect();
    let mut secrets = Vec::new();
    let mut store = |field: String, value: &str, is_credential: bool| {
        let id = ids::random_id();
        secrets.push(Secret { id: id.clone(), owner: owner.to_string(), field, is_credential, value: value.into() });
        reference_to(&id)
    };
    // The address goes first, because everything else of a remote server is bound to its origin as it will be written.
    let mut sealed_url = None;
    let Ok(sealed) = transport.try_map::<Infallible>(|place, text| {
        let written = text.as_written();
        if written.is_empty() || text.is_reference() || left_alone.contains(&(place.field(), text)) {
            return Ok(text.clone());
        }
        if place.setting().is_some() {
            let place = match (place, &sealed_url) {
                (Place::Header(name, _), Some(url)) => Place::Header(name, url),
                _ => place,
            };
            let is_declared = declared.iter().any(|value| written.contains(value));
            return Ok(Text::new(store(place.field(), written, is_declared)));
        }
        let mut parts = text.plain_credentials(place.flag());
        for form in &forms {
            parts.extend(written.match_indices(form).map(|(start, found)| start..start + found.len()));
        }
        parts.retain(|part| !text.overlaps_reference(part));
        let parts = merge(parts);
        let Ok(shape) = splice::<Infallible>(written, parts.clone(), |_| Ok(reference_to("0"))).map(Text::new);
        let field = if let Place::Address(_) = place { Place::Address(&shape).field() } else { place.field() };
        sealed_url = Some(shape);
        splice(written, parts, |part| Ok(store(field.clone(), &written[part], true))).map(Text::new)
    });
    (sealed, secrets)
}
