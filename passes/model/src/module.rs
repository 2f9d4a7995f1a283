//! One lowered unit, and the linking of units into a [`Program`].

use crate::build::{Link, Unit};
use crate::ir::Op;
use crate::position::{FileId, Position};
use crate::program::{Data, File, Function, FunctionId, Program, Symbol, SymbolId, SymbolKind};
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;

/// The code of one unit. Its file, symbol and function ids are its own.
#[derive(Debug, Default)]
pub struct Module {
    pub files: IndexVec<FileId, PathBuf>,
    pub symbols: IndexVec<SymbolId, Declaration>,
    pub functions: IndexVec<FunctionId, Function>,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: String,
    pub binding: Binding,
    /// Assembly or a linker section reaches it.
    pub is_exposed: bool,
    pub kind: SymbolKind,
}

/// How a declaration competes for its name; the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Undefined,
    /// An inline function or a template instance: every definition means the same.
    Inline,
    Weak,
    Strong,
    /// Visible in its unit alone.
    Private,
}

/// Resolves the names of `modules`, which are those of `units`, as each of `links` did.
pub fn link(mut modules: Vec<Module>, units: &[Unit], links: &[Link]) -> Program {
    let mut program = Program::default();
    let own = units.iter().flat_map(|unit| &unit.files).map(|file| &file.path);
    let own: FxHashSet<_> = own.collect();
    let mut file_ids = FxHashMap::default();
    let mut file_id = |path: &PathBuf| {
        let add = || program.files.push(File { path: path.clone(), is_own: own.contains(path) });
        *file_ids.entry(path.clone()).or_insert_with(add)
    };
    file_id(&PathBuf::new());
    // A header that holds only macros is in no position.
    units.iter().flat_map(|unit| &unit.files).for_each(|file| _ = file_id(&file.path));
    let files: Vec<IndexVec<FileId, FileId>> =
        modules.iter().map(|module| module.files.iter().map(&mut file_id).collect()).collect();

    let mut inline_copies = FxHashMap::default();
    for (unit, module) in modules.iter_mut().enumerate() {
        let inline = module.symbols.iter().filter(|symbol| symbol.binding == Binding::Inline);
        let inline_names: FxHashMap<_, _> = inline
            .filter_map(|symbol| Some((symbol.definition()?, symbol.name.as_str())))
            .collect();
        let functions = std::mem::take(&mut module.functions).into_iter_enumerated();
        let ids = functions.map(|(local, function)| {
            let size = function.body.instructions.len();
            let add = || program.functions.push(Function { unit, ..function });
            match inline_names.get(&local) {
                Some(&name) => *inline_copies.entry((name.to_owned(), size)).or_insert_with(add),
                None => add(),
            }
        });
        program.unit_functions.push(ids.collect());
    }

    let symbols = resolve_symbols(&mut program, &modules, units, links);
    for function in &mut program.functions {
        renumber(function, &files[function.unit], &symbols[function.unit]);
    }
    for (unit, module) in modules.into_iter().enumerate() {
        for (local, declaration) in module.symbols.into_iter_enumerated() {
            let merged = &mut program.symbols[symbols[unit][local]].kind;
            if let (SymbolKind::Data(merged), SymbolKind::Data(data)) = (merged, declaration.kind) {
                merge_data(merged, data, &files[unit], &symbols[unit]);
            }
        }
    }
    program
}

impl Declaration {
    fn definition(&self) -> Option<FunctionId> {
        match &self.kind {
            SymbolKind::Function(definitions) => definitions.first().copied(),
            SymbolKind::Data(_) => None,
        }
    }
}

/// What a declaration turned out to name, over all the programs that hold its unit.
#[derive(Clone, Default)]
struct Resolution {
    definitions: Vec<FunctionId>,
    is_exposed: bool,
    is_foreign: bool,
}

/// Fills `program.symbols`, and returns each unit's map into it.
fn resolve_symbols(
    program: &mut Program,
    modules: &[Module],
    units: &[Unit],
    links: &[Link],
) -> Vec<IndexVec<SymbolId, SymbolId>> {
    let index_of: FxHashMap<_, _> =
        units.iter().enumerate().map(|(i, unit)| (unit.id, i)).collect();
    let mut resolutions: Vec<IndexVec<SymbolId, Resolution>> =
        modules.iter().map(|m| m.symbols.iter().map(|_| Resolution::default()).collect()).collect();
    for link in links {
        let libraries =
            links.iter().filter(|other| link.uses(other)).flat_map(|library| &library.units);
        let members = || {
            link.units.iter().chain(libraries.clone()).filter_map(|id| index_of.get(id).copied())
        };
        let mut winners: FxHashMap<&str, (usize, &Declaration)> = FxHashMap::default();
        for unit in members() {
            // The loader takes the first definition that it finds, even a weak one.
            let is_own = link.units.contains(&units[unit].id);
            for symbol in modules[unit].symbols.iter().filter(|s| s.binding != Binding::Private) {
                let winner = winners.entry(&symbol.name).or_insert((unit, symbol));
                if symbol.binding > winner.1.binding
                    && (is_own || winner.1.binding == Binding::Undefined)
                {
                    *winner = (unit, symbol);
                }
            }
        }
        for unit in members() {
            for (symbol, resolution) in modules[unit].symbols.iter().zip(&mut resolutions[unit]) {
                let is_private = symbol.binding == Binding::Private;
                let (home, winner) =
                    if is_private { (unit, symbol) } else { winners[&*symbol.name] };
                let is_named_outside = !is_private && link.foreign_names.contains(&symbol.name);
                resolution.is_exposed |=
                    symbol.is_exposed || is_named_outside || symbol.name == "main";
                resolution.is_foreign |= winner.binding == Binding::Undefined
                    || (winner.binding == Binding::Weak && is_named_outside);
                resolution.is_foreign |=
                    !is_private && link.redirected_names.contains(&symbol.name);
                let found = winner.definition().map(|f| program.unit_functions[home][f.index()]);
                if let Some(function) = found.filter(|f| !resolution.definitions.contains(f)) {
                    resolution.definitions.push(function);
                }
            }
        }
    }

    let mut shared = FxHashMap::default();
    let mut maps = Vec::new();
    for (unit, (module, resolutions)) in modules.iter().zip(resolutions).enumerate() {
        let ids = module.symbols.iter().zip(resolutions).map(|(symbol, resolution)| {
            let owner = (symbol.binding == Binding::Private).then_some(unit);
            let is_data = matches!(symbol.kind, SymbolKind::Data(_));
            let key = (&symbol.name, owner, is_data, resolution.definitions.clone());
            let id = *shared.entry(key).or_insert_with(|| {
                let kind = match is_data {
                    true => SymbolKind::Data(Data { is_read_only: true, ..Data::default() }),
                    false => SymbolKind::Function(resolution.definitions),
                };
                let name = symbol.name.clone();
                program.symbols.push(Symbol {
                    name,
                    is_exposed: false,
                    is_foreign: false,
                    kind,
                    declared: None,
                })
            });
            program.symbols[id].is_exposed |= resolution.is_exposed;
            program.symbols[id].is_foreign |= resolution.is_foreign;
            id
        });
        maps.push(ids.collect());
    }
    maps
}

fn merge_data(
    merged: &mut Data,
    mut data: Data,
    files: &IndexVec<FileId, FileId>,
    symbols: &IndexVec<SymbolId, SymbolId>,
) {
    merged.is_read_only &= data.is_read_only;
    merged.scalar = merged.scalar.or(data.scalar);
    merged.is_aliased |= data.is_aliased;
    merged.is_odd_format |= data.is_odd_format;
    merged.initial_integers.append(&mut data.initial_integers);
    merged.is_thread_local |= data.is_thread_local;
    if let Some(mut variable) = data.variable {
        variable.declared.file = files[variable.declared.file];
        merged.variable.get_or_insert(variable);
    }
    for pointer in &mut data.initial_pointers {
        pointer.target = symbols[pointer.target];
    }
    merged.initial_pointers.append(&mut data.initial_pointers);
}

fn renumber(
    function: &mut Function,
    files: &IndexVec<FileId, FileId>,
    symbols: &IndexVec<SymbolId, SymbolId>,
) {
    let rehome = |position: &mut Position| position.file = files[position.file];
    rehome(&mut function.position);
    for span in function.body.blocks.iter_mut().filter_map(|block| block.closes_loop.as_mut()) {
        rehome(&mut span.start);
        rehome(&mut span.end);
    }
    for instruction in &mut function.body.instructions {
        rehome(&mut instruction.position);
        rehome(&mut instruction.anchor);
        match &mut instruction.op {
            Op::Symbol(symbol) => *symbol = symbols[*symbol],
            Op::Local(local) => local.variable.iter_mut().for_each(|v| rehome(&mut v.declared)),
            Op::Parameter { points_at: Some(variable), .. } => rehome(&mut variable.declared),
            _ => {}
        }
    }
}
