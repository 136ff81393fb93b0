//! The forms in which a program may print a secret.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD},
};

/// Shorter stretches of base64 turn up by chance.
const SHORTEST_BASE64: usize = 6;

/// The value itself, and as it reads inside JSON or an address.
pub fn textual(value: &str) -> Vec<String> {
    let mut forms = vec![value.to_owned()];
    if value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        return forms;
    }
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let with_unicode_escapes = |needs_escape: fn(char) -> bool| -> String {
        let escape =
            |letter: char| letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
        escaped.chars().map(|letter| if needs_escape(letter) { escape(letter) } else { letter.to_string() }).collect()
    };
    // As JavaScript, PHP, Python and Go write it.
    forms.extend([
        escaped.to_owned(),
        escaped.replace('/', "\\/"),
        with_unicode_escapes(|letter| !letter.is_ascii()),
        with_unicode_escapes(|letter| "<>&".contains(letter)),
    ]);
    // Encoders disagree on which marks to leave alone.
    for kept in ["-_.~", "-_.~/", "-_.~!*'()", "-_.*", "-_.~!*'();/?:@&=+$,#"] {
        let encode = |byte: u8| match byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) {
            true => char::from(byte).to_string(),
            false => percent_encoding::percent_encode_byte(byte).to_owned(),
        };
        let lower_hex = |piece: String| if piece.len() > 1 { piece.to_ascii_lowercase() } else { piece };
        let encoded: String = value.bytes().map(encode).collect();
        forms.extend([encoded.replace("%20", "+"), encoded, value.bytes().map(encode).map(lower_hex).collect()]);
    }
    // A password copied out of an address is itself encoded, and the server knows it decoded.
    forms.push(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned());
    forms
}

/// The value on its own in base64, padding and all.
pub(crate) fn whole_base64(value: &str) -> String {
    BASE64_STANDARD.encode(value)
}

/// The value within longer base64, where it can start at three offsets. Each form comes with asterisks at the same
/// offset, which can take its place and leave the rest decodable.
pub(crate) fn embedded_base64(value: &str) -> Vec<(String, String)> {
    let mut forms = Vec::new();
    for offset in 0..3_usize {
        // Only the characters that depend on no neighbouring byte.
        let own = (offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6;
        if own.len() >= SHORTEST_BASE64 {
            let shifted = [&[0; 2][..offset], value.as_bytes()].concat();
            let asterisks = BASE64_STANDARD_NO_PAD.encode("*".repeat(shifted.len()));
            for engine in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
                forms.push((engine.encode(&shifted)[own.clone()].to_owned(), asterisks[own.clone()].to_owned()));
            }
        }
    }
    forms
}
