//! What instructions do besides computing a value, and the same for whole functions: mod/ref
//! summaries, made bottom-up over the call graph and iterated over its cycles.

use super::{WholeProgram, failure_from, usual_successors};
use crate::library::{self, Conduct, Model, Size, Use};
use crate::points_to::Objects;
use index_vec::{IndexVec, index_vec};
use parcc_model::cfg::ENTRY;
use parcc_model::ir::{AliasClass, Body, Op, Type, Unmodelled, ValueId};
use parcc_model::obstacle::{Code, Obstacle};
use parcc_model::position::Position;
use parcc_model::program::{FunctionId, Symbol};
use rustc_hash::FxHashSet;

/// Past this many, further accesses of a function are merged into one read and one write.
const MOST_TOUCHES: usize = 24;

#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    touches: Vec<Touch>,
    /// All that it reads or writes, and all that it writes, in any calling context.
    pub used: Objects,
    pub written: Objects,
    /// What library functions touch for it.
    pub untraced: Objects,
    pub hazard: Option<Obstacle>,
    sets_errno: Option<Obstacle>,
    /// A path on which it reports an error and ends the run.
    pub failure: Option<Obstacle>,
    /// The bytes of the largest chain of frames, recursion apart.
    pub stack: u64,
}

#[derive(Clone, PartialEq)]
struct Touch {
    /// The parameter into whose object the address points, if it is made from one.
    parameter: Option<u32>,
    objects: Objects,
    is_write: bool,
    /// One instruction that does it.
    witness: (FunctionId, ValueId),
    position: Position,
}

pub enum Effect<'w> {
    Access {
        target: Target<'w>,
        is_write: bool,
        class: AliasClass,
        position: Position,
    },
    Hazard(Obstacle),
    SetsErrno(Obstacle),
    Failure(Obstacle),
    Stack(u64),
    /// A library function touches these arguments' memory, which no trace sees.
    Untraced(Target<'w>),
}

#[derive(Clone, Copy)]
pub enum Target<'w> {
    Bytes(ValueId, u64),
    /// An address, and one or two factors of a number of bytes.
    Counted(ValueId, (ValueId, Option<ValueId>)),
    /// Anywhere in the object that an address points into.
    Around(ValueId),
    /// Anywhere in some objects, with one address at which a callee does it.
    Within(&'w Objects, (FunctionId, ValueId)),
}

impl Target<'_> {
    pub fn address(self) -> Option<ValueId> {
        match self {
            Self::Bytes(address, _) | Self::Counted(address, _) | Self::Around(address) => {
                Some(address)
            }
            Self::Within(..) => None,
        }
    }
}

/// Reports the effects of an instruction. `origin` is where it stands in the program.
pub fn effects_of<'w>(
    whole: &WholeProgram,
    summaries: &'w IndexVec<FunctionId, Summary>,
    body: &Body,
    value: ValueId,
    origin: Option<(FunctionId, ValueId)>,
    report: &mut dyn FnMut(Effect<'w>),
) {
    let (operands, position) = (&body[value].operands, body[value].position);
    let hazard = |code: Code, subject: &str| Effect::Hazard(code.about(subject, &[position]));
    let access = |target, is_write, class| Effect::Access { target, is_write, class, position };
    match &body[value].op {
        Op::Load(transfer) | Op::Store(transfer) if transfer.is_ordered => {
            report(hazard(Code::Unmodelled, "a volatile or atomic access"))
        }
        op @ (Op::Load(transfer) | Op::Store(transfer)) => {
            report(access(
                Target::Bytes(operands[0], transfer.bytes),
                matches!(op, Op::Store(_)),
                transfer.class,
            ));
        }
        op @ (Op::Copy | Op::Fill) => {
            report(access(
                Target::Counted(operands[0], (operands[2], None)),
                true,
                AliasClass::Raw,
            ));
            if *op == Op::Copy {
                report(access(
                    Target::Counted(operands[1], (operands[2], None)),
                    false,
                    AliasClass::Raw,
                ));
            }
        }
        Op::Unmodelled(Unmodelled::Assembly) => report(hazard(Code::Unmodelled, "inline assembly")),
        Op::Unmodelled(Unmodelled::Atomic) => {
            report(hazard(Code::Unmodelled, "an atomic operation"))
        }
        Op::Unmodelled(_) => {
            report(hazard(Code::Unmodelled, "variadic arguments or an indirect function"))
        }
        Op::Symbol(symbol)
            if whole.program.symbols[*symbol].data().is_some_and(|data| data.is_thread_local) =>
        {
            report(hazard(Code::ThreadLocal, whole.program.symbols[*symbol].source_name()));
        }
        Op::Call { .. } => {
            let direct = body.direct_callee(value);
            let symbols =
                direct.as_ref().map(std::slice::from_ref).or_else(|| whole.calls.targets(origin?));
            let Some(symbols) = symbols else {
                return report(hazard(Code::UnknownCall, "a function pointer"));
            };
            for symbol in symbols.iter().map(|&symbol| &whole.program.symbols[symbol]) {
                match library::model(symbol) {
                    Some(model) => {
                        // `new` throws when it is asked for too much, and the program may recover from that.
                        if whole.catches
                            && model.allocates()
                            && body[value].op == (Op::Call { may_unwind: true })
                            && symbol.name.starts_with("_Zn")
                        {
                            report(hazard(Code::Exception, "new"));
                        }
                        library_effects(symbol, model, body, value, report)
                    }
                    None if symbol.is_foreign => {
                        report(hazard(Code::UnknownCall, symbol.source_name()))
                    }
                    None => {}
                }
                symbol
                    .definitions()
                    .iter()
                    .for_each(|&callee| summaries[callee].apply(&operands[1..], report));
            }
        }
        _ => {}
    }
}

fn library_effects<'w>(
    symbol: &Symbol,
    model: Model,
    body: &Body,
    call: ValueId,
    report: &mut dyn FnMut(Effect<'w>),
) {
    let (arguments, position) = (&body[call].operands[1..], body[call].position);
    let about = |code: Code| code.about(symbol.source_name(), &[position]);
    match model.conduct {
        Conduct::Plain => {}
        Conduct::SetsErrno => report(Effect::SetsErrno(about(Code::Errno))),
        Conduct::Stream => report(Effect::Hazard(about(Code::Stream))),
        Conduct::HiddenState => report(Effect::Hazard(about(Code::HiddenState))),
        Conduct::Throws | Conduct::ThrowsExhausted => {
            return report(Effect::Hazard(about(Code::Exception)));
        }
        Conduct::Fails | Conduct::Ends => return report(Effect::Hazard(about(Code::Ending))),
    }
    for (index, &address) in
        arguments.iter().enumerate().filter(|(_, address)| body[**address].ty == Type::Pointer)
    {
        let (size, is_write) = match model.use_of(index) {
            Use::Ignores => continue,
            Use::Reads(size) => (size, false),
            Use::Writes(size) | Use::Fills(size) => (size, true),
            Use::Stores(_) => (Size::Bytes(8), true),
            Use::Sends => (Size::Unknown, false),
            Use::Frees | Use::Prints | Use::Transfers | Use::Receives => (Size::Unknown, true),
        };
        let target = match size {
            _ if matches!(model.use_of(index), Use::Sends | Use::Receives)
                && index + 2 < arguments.len() =>
            {
                Target::Counted(address, (arguments[index + 1], Some(arguments[index + 2])))
            }
            Size::Bytes(bytes) => Target::Bytes(address, bytes),
            Size::Argument(index) if index < arguments.len() => {
                Target::Counted(address, (arguments[index], None))
            }
            _ => Target::Around(address),
        };
        let access =
            |is_write| Effect::Access { target, is_write, class: AliasClass::Raw, position };
        if matches!(
            model.use_of(index),
            Use::Writes(_) | Use::Prints | Use::Transfers | Use::Receives
        ) {
            report(access(false));
        }
        report(access(is_write));
        report(Effect::Untraced(target));
    }
}

impl Summary {
    fn apply<'w>(&'w self, arguments: &[ValueId], report: &mut dyn FnMut(Effect<'w>)) {
        for Touch { parameter, objects, is_write, witness, position } in &self.touches {
            let argument = parameter.and_then(|index| arguments.get(index as usize));
            let target = argument
                .map_or(Target::Within(objects, *witness), |&argument| Target::Around(argument));
            report(Effect::Access {
                target,
                is_write: *is_write,
                class: AliasClass::Raw,
                position: *position,
            });
        }
        self.hazard.iter().for_each(|hazard| report(Effect::Hazard(hazard.clone())));
        self.failure.iter().for_each(|call| report(Effect::Failure(call.clone())));
        self.sets_errno.iter().for_each(|call| report(Effect::SetsErrno(call.clone())));
        self.touches.first().iter().for_each(|touch| {
            report(Effect::Untraced(Target::Within(&self.untraced, touch.witness)))
        });
        report(Effect::Stack(self.stack));
    }

    fn add(&mut self, touch: Touch) {
        self.used.add(&touch.objects);
        if touch.is_write {
            self.written.add(&touch.objects);
        }
        let is_full = self.touches.len() >= MOST_TOUCHES;
        let is_like = |other: &&mut Touch| {
            (other.parameter, other.is_write) == (touch.parameter, touch.is_write)
                && (is_full || other.parameter.is_some() || other.objects == touch.objects)
        };
        match self.touches.iter_mut().rfind(is_like) {
            Some(like) => like.objects.add(&touch.objects),
            None => self.touches.push(touch),
        }
    }

    /// What must stop changing before a cycle of calls is done.
    fn state(&self) -> impl PartialEq + use<> {
        (
            self.touches.clone(),
            self.untraced.clone(),
            self.hazard.is_some(),
            self.sets_errno.is_some(),
            self.failure.is_some(),
        )
    }
}

pub fn summarise(whole: &WholeProgram) -> IndexVec<FunctionId, Summary> {
    let mut summaries = index_vec![Summary::default(); whole.program.functions.len()];
    for cycle in &whole.calls.cycles {
        let members: FxHashSet<_> = cycle.iter().copied().collect();
        let (mut pending, mut queued) = (cycle.clone(), members.clone());
        while let Some(function) = pending.pop() {
            queued.remove(&function);
            let summary = summary_of(whole, &summaries, function);
            if summary.state() != summaries[function].state() {
                let callers = whole.calls.callers[function].iter().map(|site| site.0);
                pending.extend(
                    callers.filter(|caller| members.contains(caller) && queued.insert(*caller)),
                );
            }
            summaries[function] = summary;
        }
    }
    summaries
}

/// Extends the function's summary so far. One with a hazard needs no more detail than that.
fn summary_of(
    whole: &WholeProgram,
    summaries: &IndexVec<FunctionId, Summary>,
    function: FunctionId,
) -> Summary {
    let (mut summary, definition) =
        (summaries[function].clone(), &whole.program.functions[function]);
    let body = &definition.body;
    if definition.returns_twice {
        summary.hazard = Some(Code::Unmodelled.about("setjmp", &[definition.position]));
    }
    let (mut pending, mut seen) = (vec![ENTRY], FxHashSet::from_iter([ENTRY]));
    let (mut frame, mut deepest) = (0u64, 0);
    while let Some(block) = pending.pop().filter(|_| summary.hazard.is_none()) {
        if let Some(failure) = failure_from(whole, body, block) {
            summary.failure.get_or_insert(failure);
            continue;
        }
        pending.extend(
            usual_successors(whole, body, block).into_iter().filter(|&next| seen.insert(next)),
        );
        for &value in &body.blocks[block].values {
            if let Op::Local(local) = &body[value].op {
                frame = frame.saturating_add(if body[value].operands.is_empty() {
                    local.bytes
                } else {
                    u64::MAX
                });
            }
            effects_of(whole, summaries, body, value, Some((function, value)), &mut |effect| {
                match effect {
                    Effect::Access {
                        target: Target::Within(objects, witness),
                        is_write,
                        position,
                        ..
                    } => {
                        summary.add(Touch {
                            parameter: None,
                            objects: objects.clone(),
                            is_write,
                            witness,
                            position,
                        });
                    }
                    Effect::Access {
                        target:
                            Target::Bytes(address, _)
                            | Target::Counted(address, _)
                            | Target::Around(address),
                        is_write,
                        position,
                        ..
                    } => {
                        for root in outer_roots(whole, body, address) {
                            let parameter = match body[root].op {
                                Op::Parameter { index, .. } => Some(index),
                                _ => None,
                            };
                            let objects = whole.points_to.objects(function, root);
                            summary.add(Touch {
                                parameter,
                                objects,
                                is_write,
                                witness: (function, address),
                                position,
                            });
                        }
                    }
                    Effect::Hazard(hazard) => _ = summary.hazard.get_or_insert(hazard),
                    Effect::SetsErrno(call) => _ = summary.sets_errno.get_or_insert(call),
                    Effect::Failure(call) => _ = summary.failure.get_or_insert(call),
                    Effect::Stack(bytes) => deepest = deepest.max(bytes),
                    Effect::Untraced(Target::Within(objects, _)) => summary.untraced.add(objects),
                    Effect::Untraced(target) => target
                        .address()
                        .into_iter()
                        .flat_map(|it| outer_roots(whole, body, it))
                        .for_each(|root| {
                            summary.untraced.add(&whole.points_to.objects(function, root))
                        }),
                }
            });
        }
    }
    if summary.hazard.is_some() {
        summary.touches.clear();
    }
    Summary { stack: frame.saturating_add(deepest), ..summary }
}

/// What an address is made from, but for what the function has declared or allocated itself.
fn outer_roots(whole: &WholeProgram, body: &Body, address: ValueId) -> Vec<ValueId> {
    let is_fresh = |model: Model| model.result == library::Returns::Fresh;
    let is_own = |root: ValueId| {
        matches!(body[root].op, Op::Local(_) | Op::Null | Op::Undefined)
            || whole.model_of(body, root).is_some_and(is_fresh)
    };
    body.roots(address).into_iter().filter(|&root| !is_own(root)).collect()
}
