//! Inclusion constraints between sets of locations, and their least solution.

use index_vec::IndexVec;
use num_integer::gcd;
use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

index_vec::define_index_type! { pub struct NodeId = u32; }
index_vec::define_index_type! { pub struct ObjectId = u32; }

/// Stands for the memory of code without IR, and for all that such code can reach.
pub const WORLD: ObjectId = ObjectId::from_raw_unchecked(0);
/// Whatever flows here can be reached by code without IR.
pub const ESCAPE: NodeId = NodeId::from_raw_unchecked(0);
/// Points to the world.
pub const FOREIGN: NodeId = NodeId::from_raw_unchecked(1);

/// Past this many locations, a further one in an object is all of it.
const MOST_LOCATIONS_OF_OBJECT: usize = 400;

/// The offsets `offset + k * stride` in an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    pub object: ObjectId,
    pub offset: i64,
    pub stride: i64,
}

/// What follows from each location that a node may point to.
#[derive(Clone, Copy)]
pub enum Rule {
    /// That node points to the location so shifted. In a constant table, `exact` is the shift.
    Shift {
        to: NodeId,
        offset: i64,
        stride: i64,
        exact: Option<i64>,
    },
    LoadInto(NodeId),
    StoreFrom(NodeId),
    /// The indirect call of this number may go there.
    Call(usize),
}

/// What the solver cannot follow up by itself.
pub enum Event {
    Called(usize, ObjectId),
    Escaped(ObjectId),
}

#[derive(Default)]
struct Node {
    locations: RoaringBitmap,
    /// The locations that have yet to be passed on.
    news: RoaringBitmap,
    successors: Vec<NodeId>,
    rules: Vec<Rule>,
}

#[derive(Default)]
pub struct Object {
    pub has_escaped: bool,
    pub is_read_only: bool,
    is_function: bool,
    location_count: usize,
    /// What is stored at each location.
    pub stored: Vec<(Location, NodeId)>,
    /// What a load from each location finds.
    loaded: Vec<(Location, NodeId)>,
}

#[derive(Default)]
pub struct Solver {
    nodes: IndexVec<NodeId, Node>,
    pub objects: IndexVec<ObjectId, Object>,
    locations: Vec<Location>,
    location_ids: FxHashMap<Location, u32>,
    /// The node of what is stored at a location, or of what is loaded from it.
    contents: FxHashMap<(u32, bool), NodeId>,
    edges: FxHashSet<(NodeId, NodeId)>,
    queue: VecDeque<NodeId>,
    events: Vec<Event>,
    pub work: u64,
}

impl Solver {
    pub fn new() -> Self {
        let mut solver = Self::default();
        solver.objects.push(Object { has_escaped: true, ..Object::default() });
        solver.nodes.extend([Node::default(), Node::default()]);
        solver.point(FOREIGN, Location { object: WORLD, offset: 0, stride: 1 });
        solver
    }

    pub fn add_node(&mut self) -> NodeId {
        self.nodes.push(Node::default())
    }

    pub fn add_object(&mut self, is_read_only: bool, is_function: bool) -> ObjectId {
        self.objects.push(Object { is_read_only, is_function, ..Object::default() })
    }

    pub fn pointer_to(&mut self, object: ObjectId, offset: i64, stride: i64) -> NodeId {
        let node = self.add_node();
        self.point(node, Location { object, offset, stride });
        node
    }

    pub fn objects_of(&self, node: NodeId) -> impl Iterator<Item = ObjectId> + '_ {
        self.nodes[node].locations.iter().map(|id| self.locations[id as usize].object)
    }

    /// Rules are all added before the solver runs.
    pub fn add_rule(&mut self, node: NodeId, rule: Rule) {
        self.nodes[node].rules.push(rule);
    }

    pub fn flow(&mut self, from: NodeId, to: NodeId) {
        self.work += 1;
        if from != to && self.edges.insert((from, to)) {
            self.nodes[from].successors.push(to);
            let known = std::mem::take(&mut self.nodes[from].locations);
            self.include(to, &known);
            self.nodes[from].locations = known;
        }
    }

    /// Runs until something needs the caller, all is solved, or `budget` is spent.
    pub fn next_event(&mut self, budget: u64) -> Option<Event> {
        while self.events.is_empty() && self.work < budget {
            let node = self.queue.pop_front()?;
            let news = std::mem::take(&mut self.nodes[node].news);
            for id in news.iter().filter(|_| node == ESCAPE) {
                self.escape(self.locations[id as usize].object);
            }
            for index in 0..self.nodes[node].rules.len() {
                self.work += news.len();
                news.iter().for_each(|id| self.apply(self.nodes[node].rules[index], id));
            }
            for index in 0..self.nodes[node].successors.len() {
                self.include(self.nodes[node].successors[index], &news);
            }
        }
        self.events.pop().filter(|_| self.work < budget)
    }

    fn include(&mut self, node: NodeId, locations: &RoaringBitmap) {
        let target = &mut self.nodes[node];
        let had_news = !target.news.is_empty();
        // An operation on whole sets takes as long as the larger one is.
        if locations.len() * 16 < target.locations.len() {
            self.work += 1 + locations.len() / 2;
            target.news.extend(locations.iter().filter(|&id| target.locations.insert(id)));
        } else {
            self.work += 1 + (locations.len() + target.locations.len()) / 32;
            if !locations.is_subset(&target.locations) {
                let added = locations - &target.locations;
                target.locations |= &added;
                target.news |= added;
            }
        }
        if !had_news && !target.news.is_empty() {
            self.queue.push_back(node);
        }
    }

    fn point(&mut self, node: NodeId, location: Location) {
        let id = self.intern(location);
        let target = &mut self.nodes[node];
        if target.locations.insert(id) && target.news.insert(id) && target.news.len() == 1 {
            self.queue.push_back(node);
        }
    }

    fn intern(&mut self, mut location: Location) -> u32 {
        if location.stride != 0 {
            location.offset = location.offset.rem_euclid(location.stride);
        }
        if let Some(&known) = self.location_ids.get(&location) {
            return known;
        }
        let object = &mut self.objects[location.object];
        let is_full = object.location_count >= MOST_LOCATIONS_OF_OBJECT && !object.is_read_only;
        let is_far = location.offset.unsigned_abs() > 1 << 24
            || (object.is_read_only && object.location_count > 4096);
        if location.stride != 1
            && (is_full || is_far || object.is_function || location.object == WORLD)
        {
            return self.intern(Location { stride: 1, ..location });
        }
        object.location_count += 1;
        self.location_ids.insert(location, self.locations.len() as u32);
        self.locations.push(location);
        self.locations.len() as u32 - 1
    }

    fn apply(&mut self, rule: Rule, id: u32) {
        let location = self.locations[id as usize];
        let object = &self.objects[location.object];
        match rule {
            Rule::Shift { to, offset, stride, exact } => {
                let exact = exact.filter(|_| object.is_read_only);
                let (offset, stride) = exact.map_or((offset, stride), |offset| (offset, 0));
                let offset = location.offset.saturating_add(offset);
                self.point(
                    to,
                    Location { offset, stride: gcd(location.stride, stride), ..location },
                );
            }
            Rule::LoadInto(_) | Rule::StoreFrom(_) if object.is_function => {}
            Rule::LoadInto(to) if object.has_escaped && !object.is_read_only => {
                self.flow(FOREIGN, to)
            }
            Rule::StoreFrom(from) if object.has_escaped && !object.is_read_only => {
                self.flow(from, ESCAPE)
            }
            Rule::LoadInto(to) => {
                let found = self.content(id, false);
                self.flow(found, to);
            }
            Rule::StoreFrom(from) => {
                let stored = self.content(id, true);
                self.flow(from, stored);
            }
            Rule::Call(call) => self.events.push(Event::Called(call, location.object)),
        }
    }

    fn content(&mut self, id: u32, is_store: bool) -> NodeId {
        if let Some(&known) = self.contents.get(&(id, is_store)) {
            return known;
        }
        let (node, location) = (self.add_node(), self.locations[id as usize]);
        self.contents.insert((id, is_store), node);
        let object = &mut self.objects[location.object];
        let has_escaped = object.has_escaped;
        let (own, others) = if is_store {
            (&mut object.stored, &object.loaded)
        } else {
            (&mut object.loaded, &object.stored)
        };
        own.push((location, node));
        let overlapping: Vec<_> =
            others.iter().filter(|other| overlap(location, other.0)).map(|other| other.1).collect();
        for other in overlapping {
            if is_store { self.flow(node, other) } else { self.flow(other, node) }
        }
        if has_escaped && is_store {
            self.flow(node, ESCAPE);
        }
        node
    }

    fn escape(&mut self, id: ObjectId) {
        if std::mem::replace(&mut self.objects[id].has_escaped, true) {
            return;
        }
        self.events.push(Event::Escaped(id));
        for (_, stored) in self.objects[id].stored.clone() {
            self.flow(stored, ESCAPE);
        }
        if !self.objects[id].is_read_only {
            for (_, loaded) in self.objects[id].loaded.clone() {
                self.flow(FOREIGN, loaded);
            }
        }
    }
}

/// Whether pointer-sized accesses at two locations of one object can share a byte.
fn overlap(a: Location, b: Location) -> bool {
    let distance = (a.offset - b.offset).abs();
    match gcd(a.stride, b.stride) {
        0 => distance < 8,
        period => distance % period < 8 || period - distance % period < 8,
    }
}
