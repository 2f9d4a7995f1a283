//! Claims a profile file for this process, and maps it over the module's counters.
//!
//! A process holds a file's `flock` for as long as the mapping lasts, and adds to what earlier runs
//! left there. Runs at the same time take different files.

use crate::call_tree::CallTree;
use crate::layout::{COUNTERS_OFFSET, PROFILE_FOLDER};
use crate::system::{Error, READ_WRITE, Text, syscall};
use core::fmt::Write;
use core::mem::zeroed;
use core::ops::Range;

const MOST_SLOTS: u32 = 1 << 16;

/// Returns the call tree of the claimed file.
///
/// # Safety
/// `counters` must be whole pages that hold nothing but counters.
pub unsafe fn claim(state: &Text, link: u64, counters: Range<usize>) -> Result<CallTree, Error> {
    let size = COUNTERS_OFFSET + counters.len();
    let mut prefix = state.clone();
    let is_new_state = make_folder(&prefix);
    write!(prefix, "/{PROFILE_FOLDER}").or(Err(libc::ENAMETOOLONG))?;
    make_folder(&prefix);
    write!(prefix, "/{link:016x}-").and(push_host_name(&mut prefix)).or(Err(libc::ENAMETOOLONG))?;
    for slot in 0..MOST_SLOTS {
        let mut path = prefix.clone();
        write!(path, "-{slot}.profile").or(Err(libc::ENAMETOOLONG))?;
        let file = match File::open(&path) {
            Err(libc::EACCES) if exists(&path) => continue,
            other => other?,
        };
        if !file.try_lock()? || !file.reserve(size)? {
            continue;
        }
        // SAFETY: the file is locked and at least `COUNTERS_OFFSET` bytes long.
        let Some(tree) = (unsafe { CallTree::adopt(file.map(None, 0, COUNTERS_OFFSET)?, link) })
        else {
            continue;
        };
        if !counters.is_empty() {
            // SAFETY: the caller vouches for the pages.
            unsafe { file.map(Some(counters.start), COUNTERS_OFFSET, counters.len())? };
        }
        if is_new_state {
            hide_from_git(state.clone());
        }
        return Ok(tree);
    }
    Err(libc::EBUSY)
}

/// Whether the folder is new. A failure shows when a file is opened there.
fn make_folder(path: &Text) -> bool {
    // SAFETY: the path ends in a zero.
    unsafe { syscall!(SYS_mkdir, path.as_ptr(), 0o777) }.is_ok()
}

fn hide_from_git(mut folder: Text) {
    const EVERYTHING: &[u8] = b"*\n";
    if let Ok(Ok(file)) = folder.push(b"/.gitignore").map(|()| File::open(&folder)) {
        // SAFETY: the text is of the stated length.
        _ = unsafe { syscall!(SYS_write, file.0, EVERYTHING.as_ptr(), EVERYTHING.len()) };
    }
}

fn exists(path: &Text) -> bool {
    // SAFETY: the path ends in a zero.
    unsafe { syscall!(SYS_access, path.as_ptr(), libc::F_OK) }.is_ok()
}

/// Keeps apart the files of hosts that share a folder, or whose files are copied into one.
fn push_host_name(path: &mut Text) -> core::fmt::Result {
    // SAFETY: the structure is plain bytes, and writable.
    let names = unsafe {
        let mut names: libc::utsname = zeroed();
        _ = syscall!(SYS_uname, &raw mut names);
        names
    };
    let name = names.nodename.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0);
    name.filter(|&byte| byte != b'/').try_for_each(|byte| path.push(&[byte]))
}

struct File(usize);

impl File {
    fn open(path: &Text) -> Result<Self, Error> {
        let flags = libc::O_RDWR | libc::O_CREAT | libc::O_CLOEXEC | libc::O_NOFOLLOW;
        // SAFETY: the path ends in a zero.
        unsafe { syscall!(SYS_open, path.as_ptr(), flags, 0o666) }.map(File)
    }

    fn try_lock(&self) -> Result<bool, Error> {
        // SAFETY: takes no pointer.
        match unsafe { syscall!(SYS_flock, self.0, libc::LOCK_EX | libc::LOCK_NB) } {
            Err(libc::EWOULDBLOCK) => Ok(false),
            other => other.map(|_| true),
        }
    }

    /// Gives a new file its blocks now: on a full disk, a store to a hole would raise `SIGBUS`.
    /// Returns false for a file of another size, which is left for `parcc analyze` to name.
    fn reserve(&self, size: usize) -> Result<bool, Error> {
        static ZEROS: [u8; 512] = [0; _];
        // SAFETY: `limit` is writable, and `ZEROS` is as long as what is written.
        unsafe {
            let present = syscall!(SYS_lseek, self.0, 0, libc::SEEK_END)?;
            if present != 0 {
                return Ok(present == size);
            }
            // Growing a file past the limit would raise `SIGXFSZ`.
            let mut limit: libc::rlimit = zeroed();
            syscall!(SYS_getrlimit, libc::RLIMIT_FSIZE, &raw mut limit)?;
            if limit.rlim_cur < size as u64 {
                return Err(libc::EFBIG);
            }
            let outcome = match syscall!(SYS_fallocate, self.0, 0, 0, size) {
                Err(libc::EOPNOTSUPP) => (0..size).step_by(ZEROS.len()).try_fold(0, |_, at| {
                    syscall!(SYS_pwrite64, self.0, ZEROS.as_ptr(), ZEROS.len(), at)
                }),
                other => other,
            };
            outcome.map(|_| true).inspect_err(|_| _ = syscall!(SYS_ftruncate, self.0, 0))
        }
    }

    /// # Safety
    /// Whatever is at `place` is replaced.
    unsafe fn map(&self, place: Option<usize>, offset: usize, size: usize) -> Result<usize, Error> {
        let flags = libc::MAP_SHARED | place.map_or(0, |_| libc::MAP_FIXED);
        // SAFETY: the caller vouches for the place.
        let start = unsafe {
            syscall!(SYS_mmap, place.unwrap_or(0), size, READ_WRITE, flags, self.0, offset)?
        };
        // SAFETY: only turns read-ahead off, which would fill the page cache with unused nodes.
        _ = unsafe { syscall!(SYS_madvise, start, size, libc::MADV_RANDOM) };
        Ok(start)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: this value owns the descriptor.
        _ = unsafe { syscall!(SYS_close, self.0) };
    }
}
