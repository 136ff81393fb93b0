//! Ids, random tokens and digests.

use std::{fmt, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use rusqlite::types::{FromSql, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The name and the id of Kitbag's own server.
pub(crate) const OFFICIAL: &str = "kitbag";

macro_rules! id {
    ($name:ident) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, utoipa::ToSchema)]
        #[schema(value_type = String)]
        pub struct $name(Arc<str>);

        impl $name {
            pub(crate) fn generate() -> Self {
                Self(random_id().into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }

        impl ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                self.0.to_sql()
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                FromSql::column_result(value).map(Self)
            }
        }
    };
}

id!(ServerId);
id!(BotId);
id!(CardId);
id!(ConversationId);

impl ServerId {
    pub(crate) fn official() -> Self {
        Self(OFFICIAL.into())
    }

    pub(crate) fn is_official(&self) -> bool {
        self.as_str() == OFFICIAL
    }
}

impl BotId {
    /// The same for the same `seed`.
    pub(crate) fn derived_from(seed: &str) -> Self {
        Self(hex(&Sha256::digest(seed)[..8]).into())
    }

    pub(crate) fn stored(id: &str) -> Self {
        Self(id.into())
    }
}

pub(crate) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

pub(crate) fn random_id() -> String {
    hex(&random_bytes::<8>())
}

/// 256 bits that nobody can guess.
pub fn random_token() -> String {
    hex(&random_bytes::<32>())
}

/// Tokens are compared by their digests, so that the time a comparison takes gives nothing away.
pub fn digest(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}

pub(crate) fn short_digest(text: &str) -> String {
    hex(&Sha256::digest(text)[..4])
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
