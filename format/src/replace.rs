//! Writing a file so that nobody ever sees half of it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Temporary;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Gives `path` the content that `write` produces, creating its directory if need be.
///
/// The content goes to a temporary file that is then renamed, so an error, a full disk or a killed
/// process leaves the old file whole. The file keeps its mode, and its owner if we may set that.
/// A link is written through, and a stream directly.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?;
        out.flush()
    };
    if is_stream(path) {
        return fill(&open_stream(path)?);
    }
    let target = end_of_links(path)?;
    let directory = target.parent().unwrap_or(&target);
    fs::create_dir_all(directory)?;
    let (file, temporary) = Temporary::file_in(directory)?;
    if let Ok(old) = target.metadata() {
        // Only the superuser may give a file away, and some file systems have no modes.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            _ = fchown(&file, None, Some(old.gid()))
                .and_then(|()| fchown(&file, Some(old.uid()), None));
        }
        _ = file.set_permissions(old.permissions());
    }
    fill(&file)?;
    file.sync_data()?;
    fs::rename(temporary.path(), &target)
}

/// The path that some links lead to, whether or not a file is there yet.
fn end_of_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MOST_LINKS {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path.set_file_name(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Opens `path` to be written bit by bit. A file is emptied, and its directory created if need be.
pub fn create_file(path: &Path) -> io::Result<File> {
    if is_stream(path) {
        return open_stream(path);
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}

/// Whether `path` can only be added to: a device, a pipe, or a descriptor of this process. The shell
/// may have put a file behind the last, which holds other output too.
pub fn is_stream(path: &Path) -> bool {
    const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    cfg!(unix) && DESCRIPTORS.iter().any(|it| path.starts_with(it))
        || fs::metadata(path).is_ok_and(|it| !it.is_file())
}

fn open_stream(path: &Path) -> io::Result<File> {
    // Opened by its name, a file would get a second position, and each writer erase the other.
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        if path == Path::new("/dev/stdout") {
            return Ok(io::stdout().as_fd().try_clone_to_owned()?.into());
        } else if path == Path::new("/dev/stderr") {
            return Ok(io::stderr().as_fd().try_clone_to_owned()?.into());
        }
    }
    File::options().append(true).open(path)
}
