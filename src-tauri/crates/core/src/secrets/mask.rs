//! Applies masks to the JSON that messages are made of.

use std::borrow::Cow;

use kitbag_mask::Known;
use kitbag_mcp::{Json, Object};

pub struct Masks {
    /// For what goes to a bot.
    pub results: Mask,
    /// For logs, errors and the activity record.
    pub records: Mask,
}

impl Masks {
    pub fn new(known: &[Known]) -> Self {
        Self {
            results: Mask(kitbag_mask::Mask::for_results(known)),
            records: Mask(kitbag_mask::Mask::for_records(known)),
        }
    }
}

pub struct Mask(kitbag_mask::Mask);

impl Mask {
    /// How many bytes a secret can take, and so how far past a cut to look for one.
    pub fn longest(&self) -> usize {
        self.0.longest()
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.text(text)
    }

    /// Masks within strings and numbers, so that the JSON stays valid. Says whether there was anything to mask.
    pub fn json(&self, json: &mut Json) -> bool {
        self.member("", json)
    }

    pub fn object(&self, object: &mut Object) -> bool {
        object.iter_mut().fold(false, |changed, (key, value)| self.member(key, value) | changed)
    }

    fn member(&self, key: &str, json: &mut Json) -> bool {
        let masked = self.0.scalars(key, json.as_str()).and_then(|mask| json.rewrite_scalars(mask));
        masked.map(|masked| *json = masked).is_some()
    }

    /// Whether `json` holds a mask, in plain or in binary data.
    pub fn appears_in(json: &Json) -> bool {
        kitbag_mask::Mask::appears_in(json.as_str())
    }
}

#[cfg(test)]
mod tests {
    use kitbag_mask::{Known, MASK};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::Masks;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn a_masked_result_is_the_same_json_without_the_secret(secret in r#"k[a-z"\\/&é😀]{12,30}"#, around in "[A-Z \n\"]{0,9}") {
            let holding = |text: &str| serde_json::json!({ "content": [{ "text": format!("{around}{text}{around}") }], "n": 1 });
            let mut json = kitbag_mcp::Json::from(holding(&secret));
            let known = Known { value: secret.into(), is_credential: true };
            prop_assert!(Masks::new(&[known]).results.json(&mut json));
            prop_assert_eq!(json.decode(), Some(holding(MASK)));
        }
    }
}
