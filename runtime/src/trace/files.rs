//! Gives descriptors and files addresses, so that their uses conflict as those of memory do.

use super::shadow::zeroed;
use crate::system::syscall;

const MOST_FILES: usize = 1 << 20;

/// A file's address is that of its entry: its device and inode.
pub struct Files {
    table: &'static mut [[u64; 2]; MOST_FILES],
    positions: &'static mut [u64; MOST_FILES],
}

impl Files {
    pub fn new() -> Option<Self> {
        // SAFETY: zeros are valid numbers.
        unsafe { Some(Self { table: zeroed()?, positions: zeroed()? }) }
    }

    /// Stands for how far a descriptor has got.
    pub fn position(&self, descriptor: i32) -> Option<usize> {
        self.positions
            .get(usize::try_from(descriptor).ok()?)
            .map(|place| &raw const *place as usize)
    }

    /// Stands for what the file behind a descriptor holds.
    pub fn contents(&mut self, descriptor: i32) -> Option<usize> {
        // SAFETY: the structure is plain numbers, and writable.
        let key = unsafe {
            let mut status: libc::stat = core::mem::zeroed();
            syscall!(SYS_fstat, descriptor, &raw mut status).ok()?;
            [status.st_dev, status.st_ino]
        };
        let mut places =
            (0..MOST_FILES).map(|probe| (key[1] as usize % MOST_FILES + probe) % MOST_FILES);
        let entry = places.find(|&index| [key, [0; 2]].contains(&self.table[index]))?;
        self.table[entry] = key;
        Some(&raw const self.table[entry] as usize)
    }
}
