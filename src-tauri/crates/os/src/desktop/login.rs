//! Programs that the system starts when the person logs in.
//!
//! The `auto-launch` crate joins arguments without quoting them, which breaks any path that holds a space.

#[cfg_attr(target_os = "linux", path = "login/linux.rs")]
#[cfg_attr(target_os = "macos", path = "login/macos.rs")]
#[cfg_attr(windows, path = "login/windows.rs")]
mod system;

use std::io;

/// One entry in the system's list, by a name of letters, digits and `-`.
pub struct LoginItem(pub String);

impl LoginItem {
    pub fn is_on(&self) -> bool {
        system::is_on(&self.0)
    }

    pub fn turn_on(&self, program: &str, args: &[&str]) -> io::Result<()> {
        system::turn_on(&self.0, program, args)
    }

    pub fn turn_off(&self) -> io::Result<()> {
        system::turn_off(&self.0)
    }
}
