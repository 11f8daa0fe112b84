//! The outlines of regions of the plane, by marching squares. A ring runs clockwise around a
//! region, and anticlockwise around a hole. kuva's contours take only a smooth function's values.

use std::collections::BTreeMap;

use anyhow::Result;

use super::axis::Axis;
use super::shapes::Point;

/// Halvings of a side of a cell, which place a border to well within a pixel.
const BISECTIONS: usize = 5;

/// Evenly spaced nodes, numbered row by row. The outermost two rings lie beyond the axes' ends. The
/// outer one counts as in no region, so that every outline closes, out of sight.
pub struct ScalarField {
    pub nodes: Vec<Point>,
    n_columns: usize,
}

/// Two neighbouring nodes, the earlier first.
type Side = [usize; 2];

impl ScalarField {
    /// `cells` along each axis are in sight.
    pub fn over(axes: [&Axis; 2], cells: [usize; 2]) -> Self {
        let [xs, ys] = [0, 1].map(|axis| {
            let share = |node: usize| (node as f64 - 2.0) / cells[axis] as f64;
            (0..cells[axis] + 5).map(|node| axes[axis].value(share(node))).collect::<Vec<_>>()
        });
        let nodes = ys.iter().flat_map(|&y| xs.iter().map(move |&x| [x, y])).collect();
        Self { nodes, n_columns: xs.len() }
    }

    /// The rings around the region where a smooth function, with `values` at the nodes, is above
    /// `level`.
    pub fn above(&self, values: &[f64], level: f64) -> Vec<Vec<Point>> {
        self.rings(&|node| values[node] > level, &|side| {
            let [from, to] = side.map(|node| values[node]);
            let share = (level - from) / (to - from);
            self.along(side, if (0.0..=1.0).contains(&share) { share } else { 0.5 })
        })
    }

    /// The rings around each class that occurs at the nodes. Votes have no smooth function whose
    /// level is the border, so that is found by asking `classify` again.
    pub fn regions(
        &self,
        classes: &[usize],
        classify: &dyn Fn(&[Point]) -> Result<Vec<usize>>,
    ) -> Result<BTreeMap<usize, Vec<Vec<Point>>>> {
        let inner = (0..self.nodes.len()).filter(|&node| !self.is_outermost(node));
        let sides =
            inner.clone().flat_map(|node| [[node, node + 1], [node, node + self.n_columns]]);
        let mut crossings: BTreeMap<Side, f64> = sides
            .filter(|&[from, to]| classes[from] != classes[to])
            .map(|side| (side, 0.5))
            .collect();
        let mut step = 0.25;
        for _ in 0..if crossings.is_empty() { 0 } else { BISECTIONS } {
            let points: Vec<_> =
                crossings.iter().map(|(&side, &at)| self.along(side, at)).collect();
            for ((side, at), class) in crossings.iter_mut().zip(classify(&points)?) {
                *at += if class == classes[side[0]] { step } else { -step };
            }
            step /= 2.0;
        }

        let crossing = |side| self.along(side, crossings.get(&side).copied().unwrap_or(0.5));
        let mut regions = BTreeMap::new();
        for class in inner.map(|node| classes[node]) {
            let rings = || self.rings(&|node| classes[node] == class, &crossing);
            regions.entry(class).or_insert_with(rings);
        }
        Ok(regions)
    }

    fn rings(
        &self,
        contains: &dyn Fn(usize) -> bool,
        crossing: &dyn Fn(Side) -> Point,
    ) -> Vec<Vec<Point>> {
        let mut links = self.links(&|node| contains(node) && !self.is_outermost(node));
        let mut rings = Vec::new();
        while let Some((first, mut side)) = links.pop_first() {
            let mut ring = vec![crossing(first), crossing(side)];
            while let Some(next) = links.remove(&side) {
                ring.push(crossing(next));
                side = next;
            }
            rings.push(ring);
        }
        rings
    }

    /// For each side where the outline enters a cell, the side where it leaves. Going round a cell,
    /// each run of corners in the region lies between two such sides.
    fn links(&self, contains: &dyn Fn(usize) -> bool) -> BTreeMap<Side, Side> {
        let width = self.n_columns;
        let mut links = BTreeMap::new();
        for node in (0..self.nodes.len() - width).filter(|node| node % width + 1 < width) {
            let corners = [node, node + 1, node + width + 1, node + width];
            let inside = corners.map(contains);
            let side_after = |corner: usize| {
                let (from, to) = (corners[corner % 4], corners[(corner + 1) % 4]);
                [from.min(to), from.max(to)]
            };
            for before in (0..4).filter(|&corner| !inside[corner] && inside[(corner + 1) % 4]) {
                let run = (before + 1..).take_while(|corner| inside[corner % 4]).count();
                links.insert(side_after(before), side_after(before + run));
            }
        }
        links
    }

    fn is_outermost(&self, node: usize) -> bool {
        let width = self.n_columns;
        node < width || node + width >= self.nodes.len() || [0, width - 1].contains(&(node % width))
    }

    fn along(&self, side: Side, share: f64) -> Point {
        let [from, to] = side.map(|node| self.nodes[node]);
        [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
    }
}
