//! Ending cleanly when the process is interrupted, or when a mapped file is cut short.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::{io, mem, ptr, thread};

use cilplan_analyzer::Bytes;
use cilplan_format::Temporary;
use libc::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use crate::status::Status;
use crate::terminal;

/// Two threads that fault at once must give one line.
static ENDING: Once = Once::new();

pub(crate) fn install() -> io::Result<()> {
    let interrupts = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
    let mut interrupts = Signals::new(interrupts.into_iter().filter(|&it| !is_ignored(it)))?;
    thread::Builder::new().spawn(move || {
        for signal in &mut interrupts {
            ENDING.call_once(|| {
                Temporary::remove_all();
                // So the parent sees the signal, and a shell stops its script.
                _ = low_level::emulate_default_handler(signal);
            });
        }
    })?;

    let mut action = no_action();
    (action.sa_sigaction, action.sa_flags) = (on_fault as *const () as usize, libc::SA_SIGINFO);
    // SAFETY: the handler has the signature that `SA_SIGINFO` asks for. See there for the rest.
    match unsafe { libc::sigaction(SIGBUS, &action, ptr::null_mut()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// A signal that was ignored at the start, as under `nohup`, stays so.
fn is_ignored(signal: c_int) -> bool {
    let mut action = no_action();
    // SAFETY: without a new action, this only fills in the old one.
    unsafe { libc::sigaction(signal, ptr::null(), &mut action) };
    action.sa_sigaction == libc::SIG_IGN
}

fn no_action() -> libc::sigaction {
    // SAFETY: all zeros are the default action, with an empty mask and no flags.
    unsafe { mem::zeroed() }
}

/// A page past the new end of a mapped file was read.
///
/// Unlike an interrupt, that happens at a known kind of place: in code that reads an input or a
/// plan, never inside the allocator or under a lock that is taken here. And this does not return.
extern "C" fn on_fault(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the system passes a valid record, which for this signal has an address.
    let address = unsafe { (*info).si_addr() }.addr();
    ENDING.call_once(|| {
        let file = Bytes::file_mapped_at(address);
        let file = file.map_or("a mapped file".to_owned(), |path| path.display().to_string());
        terminal::error(format_args!("{file}: unreadable: it was cut short during the run"));
        Temporary::remove_all();
        low_level::exit(Status::BAD_INPUT.0.into());
    });
}
