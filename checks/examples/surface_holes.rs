//! Lists the public methods of a real framework that reach a system call, and that the
//! classification of its surface neither lists nor excuses.
//!
//! ```text
//! cargo run -p cilplan-checks --example surface_holes -- $DOTNET_ROOT/shared/Microsoft.NETCore.App/10.*
//! ```
//!
//! It reads the lists from the source tree as it runs, so an edit of them needs no build.

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use cilplan_checks::capabilities::audit::{self, Lists};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/capabilities/surface");
    let read = |name| fs::read_to_string(folder.join(name)).map(|text| &*text.leak());
    let lists = Lists {
        members: read("members.txt")?,
        system_calls: read("system_calls.txt")?,
        excuses: read("excuses.txt")?,
    };
    let folders: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    if folders.is_empty() {
        return Err("name the folder of a framework, and those of the frameworks under it".into());
    }
    let holes = audit::holes(&folders, lists)?;
    holes.iter().try_for_each(|hole| writeln!(io::stdout(), "{hole}"))?;
    Ok(ExitCode::from(u8::from(!holes.is_empty())))
}
