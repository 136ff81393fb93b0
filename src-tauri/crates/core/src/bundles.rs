//! Installs bundles (`.mcpb`) as ordinary user servers.
//!
//! An upload waits in a file that has no name, so even a crash leaves nothing of it. Installing unpacks it onto the
//! `shelf`.

mod shelf;
mod update;

use std::{
    fs::{File, Metadata},
    io::{self, Read, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};

use indexmap::IndexMap;
use kitbag_bundle::{About, Bundle, Error, MAX_BYTES, Plan, Setting, Value};
use kitbag_paste::{Input, InputKind, Launch};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::{
    shelf::{Label, Shelf},
    update::Predecessor,
};
use crate::{
    Kind, Kitbag, Problem, Result,
    home::Home,
    ids::{self, ServerId},
    servers::{Access, Answer, Server, ServerForm, ServerView},
};

const UPLOAD_LIFETIME: Duration = Duration::from_secs(60 * 60);
/// One more pushes out the oldest.
const MAX_UPLOADS: usize = 8;

pub(crate) struct Bundles {
    shelf: Shelf,
    uploads: Mutex<IndexMap<String, Arc<Mutex<Bundle>>>>,
}

/// A bundle on its way in.
pub struct Incoming {
    file: File,
    bytes: u64,
}

/// A bundle that has been checked, and waits to be installed.
#[derive(Serialize, ToSchema)]
#[schema(as = Bundle)]
pub struct Upload {
    pub id: String,
    #[serde(flatten)]
    pub about: About,
    /// What will run, with each setting's placeholder in it.
    #[serde(flatten)]
    pub launch: Launch,
    pub settings: Vec<Setting>,
    /// The installed server that this is another version of.
    #[schema(required)]
    pub updates: Option<Predecessor>,
}

#[derive(Deserialize, ToSchema)]
pub struct BundleForm {
    pub name: Option<String>,
    pub title: Option<String>,
    /// By the key of each setting. One that is left out takes its default.
    #[serde(default)]
    pub values: IndexMap<String, Value>,
    pub access: Option<Access>,
    /// A server to update, or one that was installed from this upload, to try again with other values.
    pub replaces: Option<ServerId>,
}

impl Bundles {
    pub fn open(home: &Home) -> Self {
        Self { shelf: Shelf::open(home), uploads: Mutex::default() }
    }

    /// Deletes the files of the bundle that `server` ran, unless a server still runs it.
    pub fn release(&self, server: &Server) {
        self.id_of(server).inspect(|id| self.shelf.release(id));
    }

    fn server_form(&self, id: &str, bundle: &Bundle, form: BundleForm) -> Result<ServerForm> {
        let BundleForm { name, title, values, access, .. } = form;
        let description = Some(bundle.about().description);
        Ok(ServerForm { name, title, description, access, ..form_for(bundle.plan(values)?, &self.shelf.folder_of(id)) })
    }

    /// A bundle belongs to the user's servers that run in its folder.
    fn id_of(&self, server: &Server) -> Option<String> {
        self.shelf.id_of(Path::new(server.definition.transport.cwd()?)).filter(|_| server.project.is_none())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal.into(),
            Error::Disk(cause) => unwritten(cause),
        }
    }
}

fn unwritten(cause: io::Error) -> Problem {
    Problem::file("write", Path::new("the bundle's files"), cause)
}

impl Incoming {
    pub fn append(&mut self, chunk: &[u8]) -> Result<()> {
        self.bytes += chunk.len() as u64;
        check_size(self.bytes)?;
        self.file.write_all(chunk).map_err(unwritten)
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES { Err(Error::too_large(format!("{} MiB", MAX_BYTES >> 20)).into()) } else { Ok(()) }
}

impl Kitbag {
    /// `announced_bytes` lets a file that is too large be refused before it is sent.
    pub fn receive_bundle(&self, announced_bytes: u64) -> Result<Incoming> {
        check_size(announced_bytes)?;
        Ok(Incoming { file: tempfile::tempfile_in(self.home.folder()).map_err(unwritten)?, bytes: 0 })
    }

    /// Takes a copy, so that what is installed is what was shown.
    pub fn receive_bundle_from(&self, path: &Path) -> Result<Incoming> {
        let unopened = || {
            Problem::new(Kind::NotFound, "not_found", format!("{} is not a file that Kitbag can open.", path.display()))
        };
        // Looked at first, because opening a pipe would wait for ever.
        let bytes = path.metadata().ok().filter(Metadata::is_file).ok_or_else(unopened)?.len();
        let mut incoming = self.receive_bundle(bytes)?;
        let mut source = File::open(path).map_err(|_| unopened())?.take(bytes);
        incoming.bytes = io::copy(&mut source, &mut incoming.file).map_err(unwritten)?;
        Ok(incoming)
    }

    /// Checks a bundle that has arrived whole. Nothing is unpacked, and nothing runs.
    pub fn inspect_bundle(self: &Arc<Self>, incoming: Incoming) -> Result<Upload> {
        let id = ids::random_id();
        let bundle = Bundle::open(incoming.file, &self.bundles.shelf.folder_of(&id))?;
        let (about, launch, settings) = (bundle.about(), bundle.preview()?, bundle.settings().to_vec());

        self.finish_deletions();
        let updates = self.predecessor_of(&bundle)?;
        let mut uploads = self.bundles.uploads.lock();
        if uploads.len() == MAX_UPLOADS {
            uploads.shift_remove_index(0);
        }
        uploads.insert(id.clone(), Arc::new(Mutex::new(bundle)));
        let (kitbag, expiring) = (Arc::downgrade(self), id.clone());
        self.runtime.spawn(async move {
            tokio::time::sleep(UPLOAD_LIFETIME).await;
            kitbag.upgrade().inspect(|kitbag| kitbag.forget_bundle(&expiring));
        });
        Ok(Upload { id, about, launch, settings, updates })
    }

    /// Forgets an upload. What was installed from it stays.
    pub fn forget_bundle(&self, id: &str) {
        self.bundles.uploads.lock().shift_remove(id);
    }

    /// The upload stays, so that it can be tried again with other values.
    pub async fn install_bundle(self: &Arc<Self>, id: String, form: BundleForm) -> Result<ServerView> {
        let bundle = self.bundles.uploads.lock().get(&id).cloned().ok_or_else(|| {
            Problem::new(Kind::NotFound, "not_found", "Kitbag no longer has this bundle.")
                .hint("Choose its file again.")
        })?;
        // Stopped first, or they could go on saving where nothing is copied from any more.
        if let Some(replaced) = &form.replaces {
            self.copies.close(replaced).await;
        }
        self.blocking(move |kitbag| match form.replaces.clone() {
            Some(replaced) => kitbag.replace_bundle(&replaced, &id, &mut bundle.lock(), form),
            None => kitbag.add_bundle(&id, &mut bundle.lock(), form),
        })
        .await
    }

    fn add_bundle(&self, id: &str, bundle: &mut Bundle, form: BundleForm) -> Result<ServerView> {
        let (about, server) = (bundle.about(), self.bundles.server_form(id, bundle, form)?);
        let name = server.name.unwrap_or(about.name);
        self.check_name(&name)?;
        let server = ServerForm { name: Some(name), title: server.title.or(Some(about.title)), ..server };
        self.bundles.shelf.stock(id, || unpack(bundle), || self.add_server(server))
    }
}

fn unpack(bundle: &mut Bundle) -> Result<Label> {
    bundle.unpack()?;
    let About { name, author, version, .. } = bundle.about();
    Ok(Label { name, author, version })
}

fn form_for(Plan { launch, secrets }: Plan, folder: &Path) -> ServerForm {
    // They are in place already. Naming them has them stored as credentials wherever they stand.
    let declare = |value| Answer {
        input: Input {
            label: String::new(),
            kind: InputKind::Secret,
            description: None,
            placeholder: String::new(),
            required: false,
            places: Vec::new(),
        },
        value,
    };
    ServerForm {
        command: launch.command,
        args: Some(launch.args),
        env: Some(launch.env),
        cwd: Some(folder.display().to_string()),
        inputs: Some(secrets.into_iter().map(declare).collect()),
        ..ServerForm::default()
    }
}
