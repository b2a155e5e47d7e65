//! How members are spread over windows, so that each pane has room even at 80x24.

use std::ops::Range;

use crate::model::Layout;

/// The lead, and a column of five.
const MOST_BESIDE_LEAD: usize = 6;
/// Three by three.
const MOST_IN_GRID: usize = 9;

/// One window.
#[derive(Debug, PartialEq)]
pub struct Page {
    pub layout: Layout,
    /// Positions in the roster.
    pub members: Range<usize>,
}

/// The first window has the team's layout. Those who do not fit share further grids evenly.
pub fn pages(layout: Layout, members: usize) -> Vec<Page> {
    let mut pages = Vec::new();
    let mut next = 0;
    if layout == Layout::LeadLeft {
        next = members.min(MOST_BESIDE_LEAD);
        pages.push(Page { layout, members: 0..next });
    }
    for grids_left in (1..=(members - next).div_ceil(MOST_IN_GRID)).rev() {
        let size = (members - next).div_ceil(grids_left);
        pages.push(Page { layout: Layout::Grid, members: next..next + size });
        next += size;
    }
    pages
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::limits;

    #[test]
    fn every_member_is_on_one_page_in_order() {
        for layout in [Layout::LeadLeft, Layout::Grid] {
            for members in 1..=limits::MEMBERS {
                let pages = pages(layout, members);
                assert_eq!(pages[0].layout, layout);
                assert!(pages.iter().all(|page| (1..=MOST_IN_GRID).contains(&page.members.len())));
                assert!(pages.into_iter().flat_map(|page| page.members).eq(0..members));
            }
        }
    }
}
