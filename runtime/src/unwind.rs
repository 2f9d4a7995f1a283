//! Walks a stack by the `.eh_frame` tables, from inside a signal handler.
//!
//! Tables of assembly code can be wrong, so every read of the stack is checked first.

use crate::layout::PAGE_SIZE;
use crate::system;
use core::ffi::{c_int, c_void};
use core::ops::Range;
use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, Encoding, EndianSlice, Evaluation,
    EvaluationResult, EvaluationStorage, Expression, LittleEndian, Location, Piece, Register,
    RegisterRule, UnwindContext, UnwindContextStorage, UnwindExpression, UnwindSection,
    UnwindTableRow, Value,
};

const MOST_STEPS: usize = 1 << 16;
const FRAME_POINTER: usize = 6;
const STACK_POINTER: usize = 7;
const RETURN_ADDRESS: usize = 16;
/// Where a signal context keeps each register, in DWARF's numbering.
const CONTEXT_INDICES: [c_int; 17] = {
    use libc::*;
    [
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8, REG_R9,
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    ]
};

type Bytes = EndianSlice<'static, LittleEndian>;

/// In DWARF's numbering.
#[derive(Clone, Copy)]
pub struct Registers([u64; 17]);

impl Registers {
    pub fn interrupted(context: &libc::ucontext_t) -> Self {
        Self(CONTEXT_INDICES.map(|index| context.uc_mcontext.gregs[index as usize] as u64))
    }

    /// Enough to unwind from inside a call instruction.
    pub fn at_call(returns_to: u64, stack: u64, frame: u64) -> Self {
        let mut all = [0; _];
        (all[RETURN_ADDRESS], all[STACK_POINTER], all[FRAME_POINTER]) =
            (returns_to - 1, stack, frame);
        Self(all)
    }

    pub fn stack_pointer(&self) -> usize {
        self.0[STACK_POINTER] as usize
    }
}

/// Visits an address inside the present instruction, then one inside each call around it.
pub fn walk(Registers(registers): Registers, mut visit: impl FnMut(usize)) {
    let mut walker = Walker { registers, readable_page: 0 };
    let mut tables = UnwindContext::<usize, Storage>::new_in();
    let mut address = registers[RETURN_ADDRESS];
    for _ in 0..MOST_STEPS {
        visit(address as usize);
        let Some(caller) = walker.step(address, &mut tables) else { return };
        address = caller;
    }
}

/// A loaded executable or library.
pub struct LoadedObject {
    pub addresses: Range<usize>,
    pub bias: usize,
    frame_index: usize,
}

impl LoadedObject {
    pub fn containing(address: usize) -> Option<Self> {
        /// glibc's `struct dl_find_object`.
        #[derive(Default)]
        #[repr(C)]
        struct Found {
            flags: u64,
            start: usize,
            end: usize,
            /// A `struct link_map`, which begins with the bias.
            link_map: *const usize,
            frame_index: usize,
            reserved: [u64; 7],
        }
        unsafe extern "C" {
            fn _dl_find_object(address: *const c_void, found: *mut Found) -> c_int;
        }
        let mut found = Found::default();
        // SAFETY: the function is safe in signal handlers, and on success gives a valid link map.
        unsafe {
            (_dl_find_object(address as *const c_void, &mut found) == 0).then(|| LoadedObject {
                addresses: found.start..found.end,
                bias: *found.link_map,
                frame_index: found.frame_index,
            })
        }
    }
}

/// A table whose length only its own contents tell.
fn table_at(start: usize) -> Option<&'static [u8]> {
    // SAFETY: the linker wrote the table, and gimli reads only the entries that it lists.
    (start != 0).then(|| unsafe { core::slice::from_raw_parts(start as *const u8, 1 << 31) })
}

struct Walker {
    registers: [u64; 17],
    readable_page: usize,
}

impl Walker {
    /// Moves to the caller of the frame at `address`, and returns an address in its call.
    fn step(&mut self, address: u64, tables: &mut UnwindContext<usize, Storage>) -> Option<u64> {
        let index_start = LoadedObject::containing(address as usize)?.frame_index;
        let bases = BaseAddresses::default().set_eh_frame_hdr(index_start as u64);
        let index = EhFrameHdr::new(table_at(index_start)?, LittleEndian).parse(&bases, 8).ok()?;
        let start = index.eh_frame_ptr().direct().ok()?;
        let bases = bases.set_eh_frame(start);
        let section = EhFrame::new(table_at(start as usize)?, LittleEndian);
        let entry = index.table()?;
        let entry =
            entry.fde_for_address(&section, &bases, address, EhFrame::cie_from_offset).ok()?;
        let row = entry.unwind_info_for_address(&section, &bases, tables, address).ok()?;
        let evaluate = |walker: &mut Self, expression: &UnwindExpression<usize>, first| {
            walker.evaluate(expression.get(&section).ok()?, entry.cie().encoding(), first)
        };

        let frame = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                self.register(*register)?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(expression) => evaluate(self, expression, None)?,
        };
        let mut caller = self.registers;
        (caller[STACK_POINTER], caller[RETURN_ADDRESS]) = (frame, 0);
        for (register, rule) in row.registers() {
            let value = match rule {
                RegisterRule::Offset(offset) => self.read(frame.wrapping_add_signed(*offset))?,
                RegisterRule::ValOffset(offset) => frame.wrapping_add_signed(*offset),
                RegisterRule::Register(other) => self.register(*other)?,
                RegisterRule::Expression(expression) => {
                    let place = evaluate(self, expression, Some(frame))?;
                    self.read(place)?
                }
                _ => continue,
            };
            if let Some(place) = caller.get_mut(usize::from(register.0)) {
                *place = value;
            }
        }
        let is_signal = entry.is_signal_trampoline();
        if !is_signal && caller[STACK_POINTER] <= self.registers[STACK_POINTER] {
            return None;
        }
        self.registers = caller;
        caller[RETURN_ADDRESS].checked_sub(u64::from(!is_signal))
    }

    fn evaluate(
        &mut self,
        expression: Expression<Bytes>,
        encoding: Encoding,
        first: Option<u64>,
    ) -> Option<u64> {
        let mut evaluation = Evaluation::<Bytes, Storage>::new_in(expression.0, encoding);
        evaluation.set_max_iterations(64);
        if let Some(value) = first {
            evaluation.set_initial_value(value);
        }
        let mut state = evaluation.evaluate().ok()?;
        loop {
            let next = match state {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresMemory { address, .. } => {
                    evaluation.resume_with_memory(Value::Generic(self.read(address)?))
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(self.register(register)?))
                }
                _ => return None,
            };
            state = next.ok()?;
        }
        match evaluation.as_result().last()?.location {
            Location::Address { address } => Some(address),
            _ => None,
        }
    }

    fn register(&self, register: Register) -> Option<u64> {
        self.registers.get(usize::from(register.0)).copied()
    }

    fn read(&mut self, address: u64) -> Option<u64> {
        let (address, page) = (address as usize, address as usize / PAGE_SIZE);
        let is_known = page == self.readable_page;
        if page == 0 || !address.is_multiple_of(8) || !(is_known || system::is_readable(address)) {
            return None;
        }
        self.readable_page = page;
        // SAFETY: the address is aligned, and the kernel could read its page.
        Some(unsafe { (address as *const u64).read_volatile() })
    }
}

/// Fixed room for gimli's state, in place of the heap.
struct Storage;

impl UnwindContextStorage<usize> for Storage {
    type Rules = [(Register, RegisterRule<usize>); 32];
    type Stack = [UnwindTableRow<usize, Self>; 4];
}

impl EvaluationStorage<Bytes> for Storage {
    type Stack = [Value; 16];
    type ExpressionStack = [(Bytes, Bytes); 1];
    type Result = [Piece<Bytes>; 1];
}
