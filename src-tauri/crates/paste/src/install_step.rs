//! A page that has its reader install a package and then start its program. `uvx` or `npx` does both, with no terminal.

use crate::{
    Launch,
    program::{self, Origin, Subject},
    words::listed,
};

pub(crate) struct InstallStep {
    runner: &'static [&'static str],
    /// As it was written, with any version or extras.
    package: String,
}

impl InstallStep {
    /// Only one package, by its name, from the usual source: any other option could mean other code of that name.
    pub fn read(line: &[String]) -> Option<Self> {
        let words = line.iter().map(String::as_str).filter(|word| !listed("-U --upgrade --user", word));
        let (runner, package): (&[&str], _) = match words.collect::<Vec<_>>()[..] {
            ["pip" | "pip3" | "pipx", "install", package]
            | ["uv", "pip" | "tool", "install", package]
            | ["python" | "python3", "-m", "pip", "install", package] => (&["uvx"], package),
            ["npm", "install" | "i", "-g" | "--global", package]
            | ["npm", "install" | "i", package, "-g" | "--global"] => (&["npx", "-y"], package),
            _ => return None,
        };
        let name = regex!(r"^(@[a-z0-9-]+/)?[A-Za-z0-9][\w-]*(\[[\w,-]+\])?((@|==)[\w.]+)?$");
        (package.len() <= 214 && name.is_match(package)).then(|| Self { runner, package: package.to_owned() })
    }

    /// The name of the program that it is taken to install.
    pub fn program(&self) -> String {
        program::base_name(Subject { origin: Origin::Package, text: &self.package, args: &[] }.bare_name())
    }

    pub fn fold_into(&self, launch: &mut Launch) {
        let mut words = self.runner.iter().map(|word| (*word).to_owned()).chain([self.package.clone()]);
        launch.command = words.next();
        launch.args.splice(..0, words);
    }
}
