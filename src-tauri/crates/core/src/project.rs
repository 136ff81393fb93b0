//! A folder that can have servers of its own, in `.kitbag/mcp.json`.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{Kind, Problem, Result, folders::expand_home, home::Home};

pub(crate) const FOLDER: &str = ".kitbag";

/// The folder's path, with links resolved, so that one folder is one project.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Project(Arc<str>);

fn real_path(folder: &Path) -> Option<PathBuf> {
    dunce::canonicalize(folder).ok().filter(|folder| folder.is_dir())
}

impl Project {
    /// A project as it was stored. An empty text is none.
    pub(crate) fn stored(folder: &str) -> Option<Self> {
        (!folder.is_empty()).then(|| Self(folder.into()))
    }

    /// Exactly this folder.
    pub(crate) fn at(folder: &str, home: &Home) -> Result<Self> {
        let folder = Some(PathBuf::from(expand_home(folder.trim()))).filter(|folder| folder.is_absolute());
        let folder = folder.and_then(|folder| real_path(&folder));
        let folder =
            folder.ok_or_else(|| Problem::invalid("A project must be the whole path of a folder that exists."))?;
        Self::checked(&folder, home).ok_or_else(|| {
            Problem::invalid("Your home folder, and those above it, cannot be a project.")
                .hint("Choose a folder inside it.")
        })
    }

    /// The project that `folder` is in: the nearest with a file of Kitbag's, up to the top of its repository. With
    /// neither, the folder itself.
    pub(crate) fn around(folder: &Path, home: &Home) -> Option<Self> {
        let folder = real_path(folder).filter(|_| folder.is_absolute())?;
        let candidates: Vec<Self> = folder.ancestors().map_while(|folder| Self::checked(folder, home)).collect();
        let is_top = |project: &&Self| project.config_file().exists() || project.folder().join(".git").exists();
        candidates.iter().find(is_top).or(candidates.first()).cloned()
    }

    /// The home folder's `.kitbag` is the person's own, and a folder above it would cover all that they have.
    fn checked(folder: &Path, home: &Home) -> Option<Self> {
        let is_above_home =
            dirs::home_dir().and_then(|home| real_path(&home)).is_some_and(|home| home.starts_with(folder));
        let holds_kitbag = real_path(&folder.join(FOLDER)).is_some_and(|own| Some(own) == real_path(home.folder()));
        (folder.parent().is_some() && !is_above_home && !holds_kitbag)
            .then(|| folder.to_str().map(|path| Self(path.into())))?
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn folder(&self) -> &Path {
        Path::new(&*self.0)
    }

    pub(crate) fn config_file(&self) -> PathBuf {
        self.folder().join(FOLDER).join("mcp.json")
    }

    /// A cloned repository could link its file to any of the person's, whose text would then reach cards and bots.
    pub(crate) fn check_file_is_its_own(&self) -> Result<()> {
        match dunce::canonicalize(self.config_file()) {
            Ok(real) if !real.starts_with(self.folder()) => {
                let error = "mcp.json is a link to a file outside its project, so Kitbag does not read it.";
                Err(Problem::new(Kind::Invalid, "config_broken", error).hint("Put a copy of that file in its place."))
            }
            _ => Ok(()),
        }
    }

    /// Makes the file's folder. A cloned repository could link either to anywhere, so a link is never written through.
    pub(crate) fn prepare_for_writing(&self) -> Result<()> {
        let folder = self.folder().join(FOLDER);
        if folder.is_symlink() || self.config_file().is_symlink() {
            let error = format!("{} is a link, so Kitbag does not write to it.", self.config_file().display());
            return Err(Problem::invalid(error).hint("Edit the file yourself."));
        }
        fs::create_dir_all(&folder).map_err(|cause| Problem::file("create", &folder, cause))?;
        self.keep_out_of_git();
        Ok(())
    }

    /// A folder that ignores itself needs no change to the repository's own files.
    pub(crate) fn keep_out_of_git(&self) {
        let folder = self.folder().join(FOLDER);
        if !folder.is_symlink() {
            // It fails if there is one already, or if the project is read-only, and neither needs mending.
            let _ = fs::File::create_new(folder.join(".gitignore")).and_then(|mut file| file.write_all(b"*\n"));
        }
    }
}

/// How the database names the file that an entry is in.
pub(crate) fn column(project: Option<&Project>) -> &str {
    project.map_or("", Project::as_str)
}
