//! A folder that a server is given and that is not there. Many start all the same, and find nothing in it.

use std::path::Path;

use kitbag_os::sandbox::real_path;

use super::named::tidy;
use crate::{
    Kind, Kitbag, Problem,
    repairs::Repair,
    servers::{Server, expand_leniently},
};

impl Kitbag {
    /// As of the server's last start.
    pub(crate) fn absent_folder(&self, server: &Server) -> Option<Problem> {
        let absent = self.sandboxes.0.lock().get(&server.id)?.absent.clone();
        let (title, launch) = (server.title(), server.definition.transport.masked());
        absent.into_iter().find_map(|folder| {
            let (error, repair) = match folder.setting {
                Some(name) => {
                    let error = format!("The folder in {title}'s setting {name} is not there.");
                    (error, Repair::EnterSettings { names: vec![name] })
                }
                None => {
                    let mut values = launch.args.iter().flat_map(|arg| arg.splitn(2, '='));
                    let is_it = |value: &&str| real_path(&tidy(Path::new(&expand_leniently(value)))) == folder.path;
                    let missing = values.find(is_it)?.to_owned();
                    let error = format!("{title} was given the folder {missing}, which is not there.");
                    (error, Repair::ChoosePath { missing, is_folder: true })
                }
            };
            let hint = "Its name may be mistyped. Choose the one that you meant, or make it first.";
            Some(Problem::new(Kind::Invalid, "missing_setting", error).hint(hint).repair(repair))
        })
    }
}
