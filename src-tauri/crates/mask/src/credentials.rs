//! Recognises credentials (tokens, keys, passwords) by their name, their place or their look.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::looks::{has_well_known_prefix, is_lone_credential, is_long_hex, looks_random};

/// Compiles a regular expression that is written in the source.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a pattern written in the source")
}

const CREDENTIAL_WORDS: &[&str] = &[
    "apikey",
    "auth",
    "authorization",
    "bearer",
    "code",
    "cookie",
    "credential",
    "credentials",
    "jwt",
    "key",
    "keys",
    "pass",
    "passphrase",
    "pat",
    "pin",
    "pw",
    "pwd",
    "sig",
    "signature",
];
const CREDENTIAL_ENDINGS: &[&str] = &["accesskey", "apikey", "passwd", "password", "secret", "secretkey", "token"];
/// A name that ends in one of these is about a credential, but does not hold one: `TOKEN_FILE`, `AUTH_MODE`.
const DESCRIBING_WORDS: &[&str] = &[
    "account", "address", "bucket", "vault", "dir", "domain", "email", "enabled", "endpoint", "env", "expiry", "file",
    "host", "id", "length", "limit", "method", "mode", "name", "path", "port", "prefix", "provider", "region", "scope",
    "scopes", "server", "store", "timeout", "ttl", "type", "uri", "url", "user", "username", "var", "version",
];
/// These turn `key`, `code` or `auth` into something else: `PROJECT_KEY`, `COUNTRY_CODE`, `--no-auth`.
const DISARMING_WORDS: &[&str] =
    &["allow", "country", "disable", "enable", "language", "max", "no", "partition", "project", "sort", "space", "use"];
/// These flags take no value, so what follows one stands on its own.
const SWITCH_FLAGS: &[&str] = &["--", "--debug", "--read-only", "--readonly", "--stdio", "--verbose"];
const SWITCH_VALUES: &[&str] = &["0", "1", "false", "no", "none", "null", "off", "on", "true", "yes"];

fn words_of(name: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));
    WORD.find_iter(name).map(|word| word.as_str().to_ascii_lowercase()).collect()
}

/// `API_KEY`, `--token`, `clientSecret` and the like.
pub fn is_credential_name(name: &str) -> bool {
    let words = words_of(name);
    let any_of = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let Some(last) = words.last().filter(|last| !DESCRIBING_WORDS.contains(&last.as_str())) else { return false };
    words.iter().any(|word| CREDENTIAL_ENDINGS.iter().any(|ending| word.ends_with(ending)))
        || !any_of(DISARMING_WORDS) && (CREDENTIAL_WORDS.contains(&last.as_str()) || any_of(&["key", "pat"]))
}

/// Whether a value under a credential's name is one, and not a switch, a path, a flag or a variable.
fn can_be_credential(value: &str) -> bool {
    static ELSEWHERE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(--|-[a-zA-Z]$|\$\{|\*{8}$|[~.]/|/([a-z_.-]+|Users|Volumes)/|[A-Za-z]:\\)",
            r"|^[A-Za-z0-9_./-]+\.(crt|env|json|key|p12|pem|pfx|txt|ya?ml)$"
        ))
    });
    !value.is_empty() && !SWITCH_VALUES.contains(&value.to_ascii_lowercase().as_str()) && !ELSEWHERE.is_match(value)
}

/// Where the credentials are in `text`, in order and without overlap. `name` is the variable, header or flag that
/// `text` is the value of, if any.
pub fn find(name: Option<&str>, text: &str) -> Vec<Range<usize>> {
    let name = name.filter(|name| !SWITCH_FLAGS.contains(name));
    let is_named = name.is_some_and(is_credential_name);
    let tokens = after_schemes(text, is_named);
    let is_whole = is_named && tokens.is_empty() || name.is_none() && is_lone_credential(text);
    if is_whole && can_be_credential(text) {
        return std::iter::once(0..text.len()).collect();
    }
    // `Authorization: Bearer abc` holds `abc`, and the word before it is no secret.
    let leads_to_token =
        |value: &Range<usize>| tokens.iter().any(|token| token.start > value.start && token.start <= value.end + 1);
    let mut found: Vec<_> = after_labels(text).filter(|value| !leads_to_token(value)).collect();
    found.extend(tokens.into_iter().chain(passwords(name, text)).chain(by_look(name, text)));
    found.retain(|range| can_be_credential(&text[range.clone()]));
    merge(found)
}

fn first_groups(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    pattern.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range())).collect()
}

fn after_schemes(text: &str, is_named: bool) -> Vec<Range<usize>> {
    static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i-u:\b(?:bearer|basic|token) +)([^ "',]+)"#));
    let mut tokens = first_groups(&SCHEME, text);
    let is_expected = is_named || !tokens.is_empty() && text.to_ascii_lowercase().contains("authorization");
    tokens.retain(|token| {
        is_expected || token.len() >= 8 && !text[token.clone()].bytes().all(|byte| byte.is_ascii_lowercase())
    });
    tokens
}

/// Passwords beside a user's name, as databases and `curl` take them.
fn passwords(flag: Option<&str>, text: &str) -> Vec<Range<usize>> {
    static BEFORE_HOST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            // Digits before a slash are a port.
            r"://(?:[^/ :@]*:(?:([^/ ]+)|([0-9]*[^0-9/ @][^ @]*))|([^/ :@]{16,}))@",
            r"|^[^ :/@]+:([^ ]+)@(?:tcp|unix)\(|:thin:[^ /@]+/([^ @]+)@"
        ))
    });
    static AFTER_USER: LazyLock<Regex> = LazyLock::new(|| pattern("^[^ :/]+:(.*[^0-9].*)$"));
    // `-p` is more often a port, a package or a profile, and none of those looks like this.
    static MIXED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^([^/\\]*(?:[A-Z][^/\\]*[0-9!#%&*?^]|[0-9!#%&*?^][^/\\]*[A-Z])[^/\\]*)$"));
    match flag {
        Some("-u" | "--user") if !text.contains("://") => first_groups(&AFTER_USER, text),
        Some("-p") if !text.contains("://") => first_groups(&MIXED, text),
        _ => first_groups(&BEFORE_HOST, text),
    }
}

/// The values in `token=abc`, `Password=abc;` and `"apiKey": "abc"`.
fn after_labels(text: &str) -> impl Iterator<Item = Range<usize>> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([A-Za-z][A-Za-z0-9_.-]*)["']?(?:=|: *)(["']?)"#));
    static NEXT_PAIR: LazyLock<Regex> = LazyLock::new(|| pattern(r"; *([A-Za-z][A-Za-z0-9_ ]*=|$)"));
    let is_address = text.contains("://");
    LABEL.captures_iter(text).filter(|label| is_credential_name(&label[1])).filter_map(move |label| {
        let (start, rest) = (label.get_match().end(), &text[label.get_match().end()..]);
        let next_pair = || NEXT_PAIR.find(rest).map(|separator| separator.start());
        let length = match label[2].chars().next() {
            _ if rest.starts_with("//") => return None,
            Some(quote) => rest.find(quote),
            None if label[1].eq_ignore_ascii_case("cookie") => rest.find('"'),
            None if text[..label.get_match().start()].trim_start_matches('-').is_empty() => next_pair(),
            None if is_address => rest.find(['&', ';', ' ', '#', '"']),
            None => rest.find([' ', '"', '}']).into_iter().chain(next_pair()).min(),
        };
        Some(start..start + length.unwrap_or(rest.len()))
    })
}

fn by_look(name: Option<&str>, text: &str) -> impl Iterator<Item = Range<usize>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9_.+-]{16,}=*"));
    let is_address = text.contains("://");
    let is_path = !is_address && (text.starts_with(['/', '~', '.']) || text.contains('\\'));
    // An id looks as random as a key, and a bot has to be able to read it.
    let is_described = !is_address
        && name.and_then(|name| words_of(name).pop()).is_some_and(|last| DESCRIBING_WORDS.contains(&last.as_str()));
    let is_checksum = ["sha1-", "sha256-", "sha384-", "sha512-"].iter().any(|method| text.starts_with(method));
    WORD.find_iter(text).filter(move |_| !is_path && !is_checksum).map(|word| word.range()).filter(move |range| {
        let word = &text[range.clone()];
        let is_in_path = is_address && text[..range.start].ends_with('/');
        has_well_known_prefix(word) || !is_described && looks_random(word) || is_in_path && is_long_hex(word)
    })
}

/// Sorts ranges, and joins those that overlap.
pub fn merge(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}

/// `text` with each of the sorted `ranges` replaced.
pub fn splice<E>(
    text: &str,
    ranges: impl IntoIterator<Item = Range<usize>>,
    mut replace: impl FnMut(Range<usize>) -> Result<String, E>,
) -> Result<String, E> {
    let (mut spliced, mut copied) = (String::new(), 0);
    for range in ranges {
        spliced.push_str(&text[copied..range.start]);
        copied = range.end;
        spliced.push_str(&replace(range)?);
    }
    Ok(spliced + &text[copied..])
}
