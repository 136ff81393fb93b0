//! The person's choices that concern all of Kitbag.

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::{Kitbag, Problem, Result, bots::given, database::Database, desktop, events::Event};

const KEY: &str = "settings";
const PORT: &str = "port";

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Settings {
    /// The address of a Client ID Metadata Document, for providers that accept one.
    #[schema(required)]
    pub client_metadata_url: Option<String>,
    /// Where Node, uv and Python come from, in place of their makers' sites.
    #[schema(required)]
    pub download_mirror: Option<String>,
    #[schema(required, minimum = 1, maximum = 3650)]
    pub keep_activity_days: u32,
    /// Whether the desktop app starts, with no window, when the person logs in.
    #[schema(required)]
    pub start_at_login: bool,
}

/// A setting that is left out keeps its value.
#[derive(Deserialize, ToSchema)]
pub struct SettingsForm {
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<String>)]
    client_metadata_url: Option<Option<String>>,
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<String>)]
    download_mirror: Option<Option<String>>,
    #[schema(minimum = 1, maximum = 3650)]
    keep_activity_days: Option<u32>,
    start_at_login: Option<bool>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { client_metadata_url: None, download_mirror: None, keep_activity_days: 90, start_at_login: false }
    }
}

impl Settings {
    pub(crate) fn load(database: &Database) -> Result<Self> {
        Ok(database.setting(KEY)?.unwrap_or_default())
    }
}

impl Kitbag {
    /// The port that apps may have been given.
    pub fn usual_port(&self) -> Result<Option<u16>> {
        self.database.setting(PORT)
    }

    /// A port that was merely free does not replace the usual one.
    pub fn announce_port(&self, port: u16, was_chosen: bool) -> Result<()> {
        if self.usual_port()?.is_none_or(|usual| was_chosen && usual != port) {
            self.database.set_setting(PORT, &port)?;
        }
        self.home.announce_port(*self.port.get_or_init(|| port))
    }

    pub fn settings(&self) -> Result<Settings> {
        // The system knows best, as the person can change this in its settings too.
        Ok(Settings { start_at_login: desktop::starts_at_login(&self.home), ..Settings::load(&self.database)? })
    }

    pub fn change_settings(&self, form: SettingsForm) -> Result<Settings> {
        let _one_at_a_time = self.changing_settings.lock();
        let stored = self.settings()?;
        let tidy = |url: Option<String>| url.map(|url| url.trim().to_owned()).filter(|url| !url.is_empty());
        let settings = Settings {
            client_metadata_url: form.client_metadata_url.map_or(stored.client_metadata_url, tidy),
            download_mirror: form.download_mirror.map_or(stored.download_mirror, tidy),
            keep_activity_days: form.keep_activity_days.unwrap_or(stored.keep_activity_days),
            start_at_login: form.start_at_login.unwrap_or(stored.start_at_login),
        };
        let is_document = |url: &str| Url::parse(url).is_ok_and(|url| url.scheme() == "https" && url.path() != "/");
        if !settings.client_metadata_url.as_deref().is_none_or(is_document) {
            return Err(Problem::invalid("The client metadata address must start with https:// and name a file."));
        }
        settings.download_mirror.as_deref().map_or(Ok(()), crate::runtimes::check_mirror)?;
        if !(1..=3650).contains(&settings.keep_activity_days) {
            return Err(Problem::invalid("Activity can be kept for 1 to 3,650 days."));
        }
        desktop::set_start_at_login(&self.home, settings.start_at_login)?;
        self.database.set_setting(KEY, &settings)?;
        self.activity.keep_for(settings.keep_activity_days);
        self.events.send(Event::StatusChanged);
        Ok(settings)
    }
}
