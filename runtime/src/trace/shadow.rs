//! Shadow memory: the last write and the last read of each byte.
//!
//! A page's bytes share cells in groups of 8, 4, 2 or 1. The groups are split when an access covers
//! only a part of one, so the result is exact and a page of doubles takes twice its own size.

use super::layout::SITE_BITS;
use crate::system;

pub const LEVEL_BITS: u32 = 10;
pub const TIME_BITS: u32 = 64 - LEVEL_BITS - SITE_BITS;

const PAGE_BITS: u32 = 12;
const PAGE_SIZE: usize = 1 << PAGE_BITS;
const TABLE_BITS: u32 = 18;
const ADDRESS_BITS: u32 = 47;
const WIDEST_GROUP_BITS: u32 = 3;
const ARENA_SIZE: usize = 16 << 20;

/// When an access happened and where; for a read, also which loops had read the cell before.
#[derive(Clone, Copy)]
pub struct Stamp(u64);

#[derive(Clone, Copy)]
pub struct Cell {
    pub written: Stamp,
    pub read: Stamp,
}

#[derive(Clone, Copy)]
struct Page {
    /// Null until the page is accessed.
    cells: *mut Cell,
    group_bits: u32,
}

type Table = [Page; 1 << TABLE_BITS];

pub struct Shadow {
    tables: &'static mut [Option<&'static mut Table>; 1 << (ADDRESS_BITS - TABLE_BITS - PAGE_BITS)],
    arena: core::ops::Range<usize>,
}

impl Stamp {
    pub const NEVER: Self = Self(0);

    pub fn new(time: u64, levels: u32, site: u32) -> Self {
        Self(time << (LEVEL_BITS + SITE_BITS) | u64::from(levels << SITE_BITS | site))
    }

    pub fn time(self) -> u64 {
        self.0 >> (LEVEL_BITS + SITE_BITS)
    }

    pub fn levels(self) -> u32 {
        (self.0 >> SITE_BITS) as u32 % (1 << LEVEL_BITS)
    }

    pub fn site(self) -> u32 {
        self.0 as u32 % (1 << SITE_BITS)
    }
}

/// Memory that is never freed, and takes no room until it is written.
///
/// # Safety
/// Zeros must be a valid `T`.
pub unsafe fn zeroed<T>() -> Option<&'static mut T> {
    // SAFETY: the mapping is fresh, aligned to a page and large enough.
    system::allocate(size_of::<T>()).ok().map(|start| unsafe { &mut *(start as *mut T) })
}

impl Shadow {
    pub fn new() -> Option<Self> {
        // SAFETY: zeros are `None`.
        Some(Self { tables: unsafe { zeroed()? }, arena: 0..0 })
    }

    /// The cells of as much of a range as lies in one page, and how many bytes that is. They stay
    /// valid until the next call. `None` if memory has run out.
    #[inline]
    pub fn cells<'c>(&mut self, address: usize, bytes: usize) -> Option<(&'c mut [Cell], usize)> {
        let offset = address % PAGE_SIZE;
        let bytes = bytes.min(PAGE_SIZE - offset);
        let page = match self.existing(address) {
            Some(page) if (offset | bytes).trailing_zeros() >= page.group_bits => page,
            _ => self.regroup(address, (offset | bytes).trailing_zeros().min(WIDEST_GROUP_BITS))?,
        };
        // SAFETY: a page has a cell for each of its groups, and the range is whole groups of it.
        Some((
            unsafe {
                core::slice::from_raw_parts_mut(
                    page.cells.add(offset >> page.group_bits),
                    bytes >> page.group_bits,
                )
            },
            bytes,
        ))
    }

    pub fn clear(&mut self, mut address: usize, bytes: usize) -> Option<()> {
        let end = address.saturating_add(bytes).min(1 << ADDRESS_BITS);
        while address < end {
            if self.existing(address).is_some() {
                self.cells(address, end - address)?
                    .0
                    .fill(Cell { written: Stamp::NEVER, read: Stamp::NEVER });
            }
            address = (address + 1).next_multiple_of(PAGE_SIZE);
        }
        Some(())
    }

    #[inline]
    fn existing(&self, address: usize) -> Option<Page> {
        let table = self.tables.get(address >> (TABLE_BITS + PAGE_BITS))?.as_ref()?;
        Some(table[(address >> PAGE_BITS) % table.len()]).filter(|page| !page.cells.is_null())
    }

    #[cold]
    fn regroup(&mut self, address: usize, group_bits: u32) -> Option<Page> {
        let (old, count) = (self.existing(address), PAGE_SIZE >> group_bits);
        if self.arena.len() < count * size_of::<Cell>() {
            let start = system::allocate(ARENA_SIZE).ok()?;
            self.arena = start..start + ARENA_SIZE;
        }
        let new = Page { cells: self.arena.start as *mut Cell, group_bits };
        self.arena.start += count * size_of::<Cell>();
        if let Some(old) = old {
            // SAFETY: both arrays have a cell for each group, and the old one is not used again.
            unsafe {
                (0..count).for_each(|index| {
                    *new.cells.add(index) = *old.cells.add(index >> (old.group_bits - group_bits))
                });
                _ = system::syscall!(
                    SYS_madvise,
                    old.cells,
                    (PAGE_SIZE >> old.group_bits) * size_of::<Cell>(),
                    libc::MADV_DONTNEED
                );
            }
        }
        let table = self.tables.get_mut(address >> (TABLE_BITS + PAGE_BITS))?;
        if table.is_none() {
            // SAFETY: zeros are pages without cells.
            *table = unsafe { zeroed() };
        }
        table.as_mut()?[(address >> PAGE_BITS) % (1 << TABLE_BITS)] = new;
        Some(new)
    }
}
