//! JSON kept as the text that arrived.

use std::{borrow::Cow, fmt, ops::Range};

use bytestring::ByteString;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned, MapAccess, Visitor},
    ser::SerializeMap,
};
use serde_json::value::RawValue;

/// One valid JSON value. Cloning shares the text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Json(ByteString);

impl Json {
    pub const NULL: Self = Self(ByteString::from_static("null"));
    pub const EMPTY_OBJECT: Self = Self(ByteString::from_static("{}"));

    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self(serde_json::to_string(value).expect("Kitbag's own types have string keys").into())
    }

    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    pub fn array(items: impl IntoIterator<Item = Json>) -> Self {
        let mut text = String::from("[");
        for item in items {
            if text.len() > 1 {
                text.push(',');
            }
            text.push_str(item.as_str());
        }
        text.push(']');
        Self(text.into())
    }

    pub(crate) fn within(source: &ByteString, part: &RawValue) -> Self {
        Self(source.slice_ref(part.get()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_true(&self) -> bool {
        self.as_str() == "true"
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.0).ok()
    }

    /// The contents of a string.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        decode_string(&self.0)
    }

    /// The start of a string's contents, at least `chars` long, without decoding the rest.
    pub fn text_start(&self, chars: usize) -> Option<String> {
        const LONGEST_ESCAPE: usize = r"\ud83d\ude00".len();
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        let (mut end, mut seen) = (0, 0);
        while end < inner.len() && seen < chars + LONGEST_ESCAPE {
            end += match inner.as_bytes()[end..] {
                // The first half of a surrogate pair is not a character yet.
                [b'\\', b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'b' | b'A'..=b'B', ..] => {
                    end += 6;
                    continue;
                }
                [b'\\', b'u', ..] => 6,
                [b'\\', ..] => 2,
                _ => inner.ceil_char_boundary(end + 1) - end,
            };
            seen += 1;
        }
        decode_string(&format!("\"{}\"", &inner[..end])).map(Cow::into_owned)
    }

    pub fn object(&self) -> Option<Object> {
        serde_json::from_str::<Members>(&self.0).ok().map(|members| members.within(&self.0))
    }

    pub fn items(&self) -> Option<Vec<Json>> {
        let items: Vec<&RawValue> = serde_json::from_str(&self.0).ok()?;
        Some(items.into_iter().map(|item| Self::within(&self.0, item)).collect())
    }

    /// Passes the contents of every key, string and number to `rewrite`. What it changes becomes a string, and every
    /// other byte stays.
    pub fn rewrite_scalars(&self, mut rewrite: impl FnMut(&str) -> Option<String>) -> Option<Self> {
        let (mut rewritten, mut copied) = (String::new(), 0);
        for (token, range) in tokens(&self.0) {
            let source = &self.0[range.clone()];
            let replacement = match token {
                Token::String => decode_string(source).and_then(|text| rewrite(&text)),
                Token::Number => rewrite(source),
                Token::Open | Token::Close => None,
            };
            if let Some(replacement) = replacement {
                rewritten.push_str(&self.0[copied..range.start]);
                rewritten.push_str(Self::of(&replacement).as_str());
                copied = range.end;
            }
        }
        (copied > 0).then(|| Self((rewritten + &self.0[copied..]).into()))
    }
}

enum Token {
    Open,
    Close,
    String,
    Number,
}

/// The brackets, strings and numbers of a JSON text.
fn tokens(text: &str) -> impl Iterator<Item = (Token, Range<usize>)> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            at += 1;
            let token = match bytes.get(start)? {
                b'{' | b'[' => Token::Open,
                b'}' | b']' => Token::Close,
                b'"' => {
                    loop {
                        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)? + 1;
                        if bytes[at - 1] == b'"' {
                            break;
                        }
                        at += 1;
                    }
                    Token::String
                }
                b'-' | b'0'..=b'9' => {
                    at += bytes[at..].iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
                    Token::Number
                }
                _ => continue,
            };
            return Some((token, start..at));
        }
    })
}

pub(crate) fn nests_deeper_than(text: &str, limit: usize) -> bool {
    // Counting brackets is far cheaper than finding the strings, and settles it for most messages.
    if memchr::memchr2_iter(b'{', b'[', text.as_bytes()).nth(limit).is_none() {
        return false;
    }
    let mut depth = 0_usize;
    tokens(text).any(|(token, _)| {
        match token {
            Token::Open => depth += 1,
            Token::Close => depth = depth.saturating_sub(1),
            Token::String | Token::Number => {}
        }
        depth > limit
    })
}

/// Decodes by way of bytes, because JavaScript servers that cut a text short send half a surrogate pair.
fn decode_string(source: &str) -> Option<Cow<'_, str>> {
    struct Lossy;
    impl Visitor<'_> for Lossy {
        type Value = String;
        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a string")
        }
        fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }
    let inner = source.strip_prefix('"')?.strip_suffix('"')?;
    if !inner.contains('\\') {
        return Some(inner.into());
    }
    serde_json::Deserializer::from_str(source).deserialize_bytes(Lossy).ok().map(Cow::Owned)
}

impl fmt::Debug for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Box::<str>::from(Box::<RawValue>::deserialize(deserializer)?).into()))
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::of(text)
    }
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        Self::of(&value)
    }
}

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        let mut text = String::with_capacity(object.size());
        object.write(&mut text);
        Self(text.into())
    }
}

/// A JSON object opened one level deep, in the order that it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object(Vec<(ByteString, Json)>);

impl Object {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The last of a repeated key counts, as it does for the parsers at both ends.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> Option<Cow<'_, str>> {
        self.get(key)?.text()
    }

    pub fn object(&self, key: &str) -> Option<Object> {
        self.get(key)?.object()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(Json::is_true)
    }

    /// Replaces every member of that name, so that no reader can pick another than the one that was checked.
    pub fn set(&mut self, key: &str, value: impl Into<Json>) {
        let place = self.0.iter().position(|(name, _)| name == key).unwrap_or(self.0.len());
        self.remove(key);
        self.0.insert(place, (key.into(), value.into()));
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.set(key, value);
        self
    }

    pub fn remove(&mut self, key: &str) -> Option<Json> {
        self.0.extract_if(.., |(name, _)| name == key).last().map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Json)> {
        self.0.iter_mut().map(|(name, value)| (&**name, value))
    }

    /// About how many bytes the object takes when written.
    pub fn size(&self) -> usize {
        self.iter().map(|(name, value)| name.len() + value.as_str().len() + 4).sum::<usize>() + 2
    }

    pub(crate) fn write(&self, text: &mut String) {
        text.push('{');
        for (index, (name, value)) in self.iter().enumerate() {
            if index > 0 {
                text.push(',');
            }
            write_string(name, text);
            text.push(':');
            text.push_str(value.as_str());
        }
        text.push('}');
    }
}

pub(crate) fn write_string(contents: &str, text: &mut String) {
    if contents.bytes().any(|byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
        text.push_str(Json::of(contents).as_str());
    } else {
        text.extend(["\"", contents, "\""]);
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        self.iter().try_for_each(|(name, value)| map.serialize_entry(name, value))?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer)?.object().ok_or_else(|| de::Error::custom("expected an object"))
    }
}

/// An object's members, still borrowed from the text.
pub(crate) struct Members<'a>(Vec<(Key<'a>, &'a RawValue)>);

/// Decoded as any other string is, so that every valid object can be opened.
struct Key<'a>(Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Key<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = <&RawValue>::deserialize(deserializer)?.get();
        decode_string(source).map(Self).ok_or_else(|| de::Error::custom("expected a string"))
    }
}

impl Members<'_> {
    pub(crate) fn within(self, source: &ByteString) -> Object {
        let name = |key| match key {
            Cow::Borrowed(name) => source.slice_ref(name),
            Cow::Owned(name) => ByteString::from(name),
        };
        Object(self.0.into_iter().map(|(Key(key), value)| (name(key), Json::within(source, value))).collect())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Members<'de>;
            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Members)
            }
        }
        deserializer.deserialize_map(Collect)
    }
}
