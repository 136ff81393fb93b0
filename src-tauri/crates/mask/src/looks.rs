//! Tells a credential by its look alone, where no name says what it is.

/// How the tokens of well-known services begin.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "AIza", "AKIA", "ASIA", "ATATT", "SG.", "ctx7sk-", "ctx7sk_", "dop_v1_", "eyJ", "fc-", "fc_", "figd_", "gho_", "ghp_",
    "ghr_", "ghs_", "ghu_", "github_pat_", "glpat-", "glpat_", "glsa_", "gsk_", "hf_", "lin_api_", "napi_", "npm_", "ntn_",
    "nvapi-", "pcsk_", "phx_", "pk-", "pk_", "pplx-", "pplx_", "pypi-AgE", "r8_", "rk-", "rk_", "sbp_", "secret_", "shpat_",
    "sk-", "sk_", "sntrys_", "sntryu_", "tskey-", "tvly-", "tvly_", "whsec_", "xai-", "xapp-", "xapp_", "xoxa-", "xoxb-",
    "xoxc-", "xoxd-", "xoxe-", "xoxe.", "xoxp-", "xoxr-", "xoxs-", "ya29.",
];

pub fn has_well_known_prefix(word: &str) -> bool {
    let is_body = |body: &str| body.len() >= 16 && consists_of(body, "_.-");
    PREFIXES.iter().any(|prefix| word.strip_prefix(prefix).is_some_and(is_body))
        && (has(word, u8::is_ascii_digit) || has(word, u8::is_ascii_uppercase))
}

/// A long run in which capitals, small letters and digits keep alternating.
pub fn looks_random(word: &str) -> bool {
    let mut runs = word.split(|letter: char| !letter.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= 20 && is_mixed(run) && percent_of_changes(run) >= 40)
}

/// Hexadecimal is just as often an id or a checksum, so it counts only where nothing says what it is.
pub fn is_long_hex(word: &str) -> bool {
    word.len() >= 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Whether a whole argument, with no flag before it, can hardly be a path, a package or a word.
pub fn is_lone_credential(text: &str) -> bool {
    // Longer than the ids of ULID and cuid, which look the same.
    let is_of_one_case = text.len() >= 28 && consists_of(text, "") && !is_mixed(text) && digit_runs(text) >= 4;
    let body = text.trim_end_matches('=');
    let is_base64 = body.len() >= 32 && consists_of(body, "+/") && is_mixed(body) && percent_of_changes(body) >= 45;
    let is_password = text.len() >= 8
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && consists_of(text, "!#$%&*?@^_-")
        && text.contains(['!', '#', '$', '%', '&'])
        && is_mixed(text);
    is_long_hex(text) || is_of_one_case || is_base64 || is_password
}

fn consists_of(text: &str, marks: &str) -> bool {
    text.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
}

fn has(text: &str, test: fn(&u8) -> bool) -> bool {
    text.as_bytes().iter().any(test)
}

fn is_mixed(text: &str) -> bool {
    [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit].into_iter().all(|test| has(text, test))
}

fn digit_runs(text: &str) -> usize {
    text.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty()).count()
}

/// How often a character is of another kind than the one before it: a capital, a digit or neither.
fn percent_of_changes(text: &str) -> usize {
    let kind = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    text.as_bytes().array_windows().filter(|[first, second]| kind(*first) != kind(*second)).count() * 100 / text.len()
}
