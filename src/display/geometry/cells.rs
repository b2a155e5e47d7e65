//! Dividing a rectangle among members, so that none has less than is readable.

use crate::model::{Area, Fill};

/// 39 columns and 4 lines, with their borders.
pub const SMALLEST: Size = Size { width: 40, height: 5 };

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Axis {
    Columns,
    Rows,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub left: usize,
    pub top: usize,
    pub size: Size,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Member(usize),
    /// Two parts or more, none of which is split along the same axis.
    Split(Axis, Vec<Cell>),
}

/// A layout's tree with its members filled in, and without the places that nobody takes.
pub enum Shape {
    Members(Fill, Vec<usize>),
    /// Each part has a weight.
    Split(Axis, Vec<(usize, Shape)>),
}

impl Size {
    pub fn along(self, axis: Axis) -> usize {
        if axis == Axis::Columns { self.width } else { self.height }
    }

    pub fn with_length(self, axis: Axis, length: usize) -> Self {
        match axis {
            Axis::Columns => Self { width: length, ..self },
            Axis::Rows => Self { height: length, ..self },
        }
    }
}

impl Shape {
    pub fn of(area: &Area, occupants: &impl Fn(&Area) -> Vec<usize>) -> Option<Self> {
        if area.parts().is_empty() {
            let members = Some(occupants(area)).filter(|members| !members.is_empty());
            return Some(Self::Members(area.rest.unwrap_or(Fill::Single), members?));
        }
        let sizes = area.parts().iter().map(|part| part.size.map(|size| size as usize));
        let spare = 100_usize.saturating_sub(sizes.clone().flatten().sum());
        let sharers = sizes.clone().filter(Option::is_none).count().max(1);
        let weights = sizes.map(|size| size.map_or(spare, |size| size * sharers).max(1));
        let parts = weights.zip(area.parts());
        let parts = parts.filter_map(|(weight, part)| Some((weight, Self::of(part, occupants)?)));
        let axis = if area.rows.is_empty() { Axis::Columns } else { Axis::Rows };
        Some(Vec::from_iter(parts)).filter(|it| !it.is_empty()).map(|it| Self::Split(axis, it))
    }

    pub fn least(&self) -> Size {
        let Self::Split(axis, parts) = self else { return SMALLEST };
        let sizes: Vec<_> = parts.iter().map(|(_, part)| part.least()).collect();
        let total = |along| {
            let lengths = sizes.iter().map(|size| size.along(along));
            if along == *axis { lengths.sum() } else { lengths.max().unwrap_or_default() }
        };
        Size { width: total(Axis::Columns), height: total(Axis::Rows) }
    }

    /// Members for whom their area has no room are left out.
    pub fn lay_out(&self, room: &Cell) -> Cell {
        match self {
            Self::Members(fill, members) => {
                room.filled(*fill, &members[..members.len().min(room.capacity(*fill))])
            }
            Self::Split(axis, parts) => {
                let claims = parts.iter().map(|(weight, it)| (*weight, it.least().along(*axis)));
                room.split(*axis, &Vec::from_iter(claims), |at, room| parts[at].1.lay_out(room))
            }
        }
    }
}

impl Cell {
    /// A window. The border to the right of its last column is off the screen.
    pub fn whole(window: Size) -> Self {
        let size = Size { width: window.width + 1, ..window };
        Self { left: 0, top: 0, size, content: Content::Member(0) }
    }

    /// From left to right and from top to bottom, split by split.
    pub fn members(&self) -> Vec<usize> {
        match &self.content {
            Content::Member(member) => vec![*member],
            Content::Split(_, parts) => parts.iter().flat_map(Self::members).collect(),
        }
    }

    pub fn capacity(&self, fill: Fill) -> usize {
        let (columns, rows) = self.most(fill);
        columns * rows
    }

    fn most(&self, fill: Fill) -> (usize, usize) {
        let most = |axis, own| match fill == own || fill == Fill::Grid {
            true => (self.size.along(axis) / SMALLEST.along(axis)).max(1),
            false => 1,
        };
        (most(Axis::Columns, Fill::Columns), most(Axis::Rows, Fill::Rows))
    }

    /// As square a grid as there is room for.
    pub fn filled(&self, fill: Fill, members: &[usize]) -> Self {
        let ((most_columns, most_rows), count) = (self.most(fill), members.len());
        let columns = ((count - 1).isqrt() + 1).max(count.div_ceil(most_rows)).min(most_columns);
        let rows: Vec<_> = members.chunks(columns).collect();
        self.split(Axis::Rows, &vec![(1, 0); rows.len()], |row, room| {
            room.split(Axis::Columns, &vec![(1, 0); rows[row].len()], |column, room| Self {
                content: Content::Member(rows[row][column]),
                ..*room
            })
        })
    }

    /// Each claim is a weight, and the least length.
    fn split(
        &self,
        axis: Axis,
        claims: &[(usize, usize)],
        fill: impl Fn(usize, &Self) -> Self,
    ) -> Self {
        let (mut room, mut parts) = (Self { content: Content::Member(0), ..*self }, Vec::new());
        if claims.len() == 1 {
            return fill(0, &room);
        }
        for (index, length) in share(self.size.along(axis), claims).into_iter().enumerate() {
            room.size = room.size.with_length(axis, length);
            match fill(index, &room) {
                Self { content: Content::Split(same, inner), .. } if same == axis => {
                    parts.extend(inner)
                }
                part => parts.push(part),
            }
            match axis {
                Axis::Columns => room.left += length,
                Axis::Rows => room.top += length,
            }
        }
        Self { content: Content::Split(axis, parts), ..*self }
    }
}

/// Starts each claim at its least, and gives each further unit to the one that is furthest behind.
fn share(total: usize, claims: &[(usize, usize)]) -> Vec<usize> {
    let mut lengths: Vec<_> = claims.iter().map(|(_, least)| *least).collect();
    for _ in lengths.iter().sum()..total {
        let order =
            |&a: &usize, &b: &usize| (lengths[a] * claims[b].0).cmp(&(lengths[b] * claims[a].0));
        let behind = (0..claims.len()).min_by(order).unwrap_or_default();
        lengths[behind] += 1;
    }
    lengths
}
