//! The results, and whether they meet their targets, as Markdown.

/// `None` if the side failed. Nothing ever stands in for a figure that was not measured.
pub type Figure = Option<f64>;

pub enum Target {
    /// Ours is at most this many times the peer's.
    TimesPeer(f64),
    /// Ours is at most this much above the peer's, in the line's unit.
    AbovePeer(f64),
    /// Ours is at most this many times the floor.
    TimesFloor(f64),
    /// Ours is at most this much above the floor, in the line's unit.
    AboveFloor(f64),
    /// Ours is at most this much, in the line's unit.
    AtMost(f64),
}

#[derive(Default)]
pub struct Line {
    work: String,
    unit: &'static str,
    ours: Option<Figure>,
    peer: Option<(&'static str, Figure)>,
    floor: Option<Figure>,
    target: Option<Target>,
}

impl Line {
    pub fn new(work: impl Into<String>, unit: &'static str) -> Self {
        Self { work: work.into(), unit, ..Self::default() }
    }

    pub fn ours(self, figure: Figure) -> Self {
        Self { ours: Some(figure), ..self }
    }

    pub fn peer(self, name: &'static str, figure: Figure) -> Self {
        Self { peer: Some((name, figure)), ..self }
    }

    pub fn floor(self, figure: Figure) -> Self {
        Self { floor: Some(figure), ..self }
    }

    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    pub fn has_error(&self) -> bool {
        [self.ours, self.peer.map(|(_, figure)| figure), self.floor].contains(&Some(None))
    }

    fn ratio(&self) -> Option<f64> {
        Some(self.ours?? / self.peer?.1?).filter(|ratio| ratio.is_finite())
    }

    fn and_floor(&self) -> Option<(f64, f64)> {
        self.ours?.zip(self.floor?)
    }

    fn excess(&self) -> Option<f64> {
        Some(self.ours?? - self.peer?.1?)
    }

    fn show(&self, figure: Figure) -> String {
        let amount = |value| format!("{} {}", three_digits(value), self.unit).trim_end().into();
        figure.map_or("error".into(), amount)
    }

    fn cells(&self) -> [Option<String>; 7] {
        let verdict = self.target.as_ref().map(|target| match *target {
            Target::TimesPeer(limit) => {
                (format!("{limit}x"), self.ratio().map(|ours| ours <= limit))
            }
            Target::AbovePeer(limit) => {
                (self.show(Some(limit)) + " more", self.excess().map(|ours| ours <= limit))
            }
            Target::TimesFloor(limit) => (
                format!("{limit}x the floor"),
                self.and_floor().map(|(ours, floor)| ours <= floor * limit),
            ),
            Target::AboveFloor(limit) => (
                self.show(Some(limit)) + " over the floor",
                self.and_floor().map(|(ours, floor)| ours <= floor + limit),
            ),
            Target::AtMost(limit) => {
                (self.show(Some(limit)), self.ours.flatten().map(|ours| ours <= limit))
            }
        });
        let (limit, met) = verdict.unzip();
        [
            Some(self.work.clone()),
            self.ours.map(|figure| self.show(figure)),
            self.peer.map(|(name, figure)| format!("{name}: {}", self.show(figure))),
            self.floor.map(|figure| self.show(figure)),
            self.ratio().map(|ratio| format!("{}x", three_digits(ratio))),
            limit.map(|limit| format!("at most {limit}")),
            met.map(|met| met.map_or("error", |met| if met { "yes" } else { "**no**" }).into()),
        ]
    }
}

pub fn render(lines: &[Line]) -> String {
    let mut table = String::from("| Work | paneteam | Peer | Floor | Ratio | Target | Met |\n");
    table += "|---|--:|--:|--:|--:|---|---|\n";
    for line in lines {
        table += &format!("| {} |\n", line.cells().map(Option::unwrap_or_default).join(" | "));
    }
    table
}

/// Rounds to three significant digits, with no trailing zeros.
fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().expect("a number that was just printed")
}
