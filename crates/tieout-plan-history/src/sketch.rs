//! The grammar: a reading's shape is one choice from each of five parts, before any column or value is filled in.

macro_rules! part {
    ($(#[$about:meta])* $part:ident { $($(#[$doc:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $part { $($(#[$doc])* $variant,)* }

        impl $part {
            pub const ALL: &[$part] = &[$($part::$variant,)*];
            pub const NAMES: &[&str] = &[$($name,)*];
        }
    };
}

part! {
    /// What is computed from a set of rows.
    Quantity {
        /// A field as it stands. Of the naming field, a list of things.
        Value "value",
        Rows "rows",
        Sum "sum",
        Mean "mean",
        Median "median",
        Extreme "extreme",
        /// The highest less the lowest.
        Spread "spread",
        Distinct "distinct",
        Ratio "ratio",
        Minus "minus",
        Plus "plus",
        /// One field times another, added up over the rows.
        Product "product",
        /// The share of rows that meet the last condition.
        Share "share",
        /// The same, weighted by a field.
        ShareOf "share-of",
        /// A thing's rank by a field.
        Place "place",
        /// Tenure: from each snapshot to the next.
        Days "days",
        Dates "dates",
        DateCount "date-count",
        First "first",
        Last "last",
        /// From the first date to the last.
        Span "span",
        /// The first snapshot after the last that has the rows.
        Gone "gone",
        Exists "exists",
        /// How often a field differs from the snapshot before.
        Changes "changes",
        ChangedWhen "changed-when",
        /// A field's value before it took another.
        Before "before",
        After "after",
    }
}

part! {
    /// How the quantity meets time.
    Course {
        /// In one snapshot.
        At "at",
        /// In the first snapshot that has the thing.
        Debut "debut",
        /// Over the rows of all snapshots in a range.
        Pooled "pooled",
        Series "series",
        Change "change",
        Growth "growth",
        /// What a running total added over whole periods.
        Gain "gain",
        /// Compound growth a year.
        Yearly "yearly",
        /// The later value divided by the earlier.
        Multiple "multiple",
        /// The mean change a day, or a year.
        Pace "pace",
        /// Up, down or level, in a word.
        Trend "trend",
        /// Whether it rose, fell or changed.
        Whether "whether",
        Peak "peak",
        WhenPeak "when-peak",
        /// The mean over snapshots.
        Typical "typical",
        /// The largest move from one snapshot to the next.
        Step "step",
        WhenStep "when-step",
        Steps "steps",
        /// Whether every step goes one way.
        Steadily "steadily",
        /// The first snapshot in which the quantity meets a bound, or passes that of another thing.
        Reached "reached",
        /// All such snapshots.
        Meets "meets",
        MeetCount "meet-count",
        Added "added",
        Dropped "dropped",
        Kept "kept",
        Always "always",
        /// Things whose field differs between two snapshots, as they are in the second.
        Changed "changed",
        /// The same, as they were in the first.
        Left "left",
        Unchanged "unchanged",
        /// Things whose field rose, or fell.
        Moved "moved",
        /// Things that had one value and later another.
        Switched "switched",
    }
}

part! {
    /// How groups, or two named things, are set against each other.
    Pick {
        Whole "whole",
        Each "each",
        Top "top",
        TopValue "top-value",
        Having "having",
        HavingCount "having-count",
        Gap "gap",
        Times "times",
        Exceeds "exceeds",
        Which "which",
        /// Against a number.
        Test "test",
    }
}

part! {
    /// A condition on rows that depends on other rows.
    Subset {
        All "all",
        /// The top few of each snapshot.
        Leading "leading",
        /// The rows in which a field peaks.
        AtPeak "at-peak",
        /// The snapshots in which someone else holds a role.
        While "while",
        /// Every named value, not just one of them.
        AllOf "all-of",
        /// The rows past a named thing, or else past the mean.
        Beyond "beyond",
        /// The rows of things that the snapshot before lacks.
        Arriving "arriving",
        /// The rows of things that the next snapshot lacks, dated by that one.
        Leaving "leaving",
        /// The rows of things that are back after a gap.
        Returning "returning",
        /// The snapshots that have no such row.
        Without "without",
        /// What is added, dropped or kept is a value of the field, not a thing.
        OfField "of-field",
        /// Only the last of a field's changes.
        Latest "latest",
    }
}

part! {
    /// The direction of a ranking or a move. For a rank, up is towards 1.
    Lean {
        Level "level",
        Up "up",
        Down "down",
    }
}

/// The names of each part's choices.
pub const PARTS: [&[&str]; 5] = [Quantity::NAMES, Course::NAMES, Pick::NAMES, Subset::NAMES, Lean::NAMES];
/// The position of [`Lean`] among the parts.
pub const LEAN: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sketch {
    pub quantity: Quantity,
    pub course: Course,
    pub pick: Pick,
    pub subset: Subset,
    pub lean: Lean,
}

impl Default for Sketch {
    fn default() -> Sketch {
        Sketch::from_choices([0; 5])
    }
}

impl Quantity {
    /// Whether it is a number that one snapshot has.
    pub(crate) fn is_amount(self) -> bool {
        self as usize <= Quantity::Place as usize
    }

    /// Whether it measures when, or for how long, rows are present.
    pub(crate) fn is_presence(self) -> bool {
        use Quantity::*;
        matches!(self, Days | DateCount | First | Last | Span)
    }

    pub(crate) fn takes_field(self) -> bool {
        use Quantity::*;
        !(self.is_presence() || matches!(self, Rows | Share | Dates | Gone | Exists))
    }

    pub(crate) fn takes_two_fields(self) -> bool {
        matches!(self, Quantity::Ratio | Quantity::Minus | Quantity::Plus | Quantity::Product)
    }
}

impl Course {
    /// Whether it sets the quantity at one date against that at another.
    pub(crate) fn is_move(self) -> bool {
        use Course::*;
        matches!(self, Change | Growth | Gain | Yearly | Multiple | Pace | Trend | Whether)
    }

    /// Whether it computes the quantity for each snapshot.
    pub(crate) fn is_series(self) -> bool {
        use Course::*;
        matches!(self, Series | Peak | WhenPeak | Typical) || self.takes_steps() || self.tests_snapshots()
    }

    pub(crate) fn takes_steps(self) -> bool {
        matches!(self, Course::Step | Course::WhenStep | Course::Steps | Course::Steadily)
    }

    pub(crate) fn tests_snapshots(self) -> bool {
        matches!(self, Course::Reached | Course::Meets | Course::MeetCount)
    }

    /// Whether it chooses things by comparing snapshots.
    pub(crate) fn is_cohort(self) -> bool {
        self as usize >= Course::Added as usize
    }
}

impl Pick {
    pub(crate) fn is_grouped(self) -> bool {
        matches!(self, Pick::Each | Pick::Top | Pick::TopValue | Pick::Having | Pick::HavingCount)
    }

    pub(crate) fn is_contrast(self) -> bool {
        matches!(self, Pick::Gap | Pick::Times | Pick::Exceeds | Pick::Which)
    }
}

impl Sketch {
    pub fn from_choices([quantity, course, pick, subset, lean]: [usize; 5]) -> Sketch {
        Sketch {
            quantity: Quantity::ALL[quantity],
            course: Course::ALL[course],
            pick: Pick::ALL[pick],
            subset: Subset::ALL[subset],
            lean: Lean::ALL[lean],
        }
    }

    pub fn choices(self) -> [usize; 5] {
        [self.quantity as usize, self.course as usize, self.pick as usize, self.subset as usize, self.lean as usize]
    }

    pub fn names(self) -> [&'static str; 5] {
        let choices = self.choices();
        std::array::from_fn(|part| PARTS[part][choices[part]])
    }

    /// This sketch with one part set by the name of a choice.
    pub fn with(self, name: &str) -> Option<Sketch> {
        let find = |(part, names): (usize, &&[&str])| Some((part, names.iter().position(|known| *known == name)?));
        let (part, choice) = PARTS.iter().enumerate().find_map(find)?;
        let mut choices = self.choices();
        choices[part] = choice;
        Some(Sketch::from_choices(choices))
    }

    /// Whether its answer is one or more dates.
    pub fn asks_when(self) -> bool {
        use Quantity::{ChangedWhen, Dates, First, Gone, Last};
        matches!(self.quantity, Dates | First | Last | Gone | ChangedWhen) && !self.pick.is_grouped()
            || matches!(self.course, Course::WhenPeak | Course::WhenStep | Course::Reached | Course::Meets)
    }

    /// Whether it sets its quantity against a number from the question.
    pub(crate) fn takes_bound(self) -> bool {
        matches!(self.pick, Pick::Having | Pick::HavingCount | Pick::Test)
            || self.course.tests_snapshots() && self.pick == Pick::Whole
    }

    /// Whether a direction makes any difference.
    pub fn heeds_lean(self) -> bool {
        self.needs_lean()
            || self.pick == Pick::Gap
            || matches!(self.quantity, Quantity::Changes | Quantity::ChangedWhen)
            || matches!(self.course, Course::Change | Course::Growth | Course::Whether)
    }

    fn needs_lean(self) -> bool {
        use Course::*;
        let ranks = matches!(self.pick, Pick::Top | Pick::TopValue | Pick::Which | Pick::Exceeds);
        self.quantity == Quantity::Extreme
            || matches!(self.course, Peak | WhenPeak | Step | WhenStep | Steadily | Moved)
            || matches!(self.subset, Subset::Leading | Subset::AtPeak | Subset::Beyond)
            || ranks && !matches!(self.course, Change | Growth)
    }

    /// Whether a field other than the quantity's decides which rows count.
    pub(crate) fn takes_deciding_field(self) -> bool {
        matches!(self.course, Course::Changed | Course::Left | Course::Unchanged | Course::Moved)
            || matches!(self.subset, Subset::Leading | Subset::AtPeak | Subset::Beyond)
    }

    /// Whether the parts fit together.
    pub fn is_well_typed(self) -> bool {
        use Course::*;
        let Sketch { quantity, course, pick, subset, lean } = self;
        let whole = pick == Pick::Whole;
        let quantity_fits = match quantity {
            Quantity::Ratio => course != Multiple,
            _ if quantity.is_amount() => true,
            _ if quantity.is_presence() => course == Pooled,
            Quantity::Exists => whole && (matches!(course, At | Pooled) || course.is_cohort()),
            Quantity::Dates | Quantity::Gone => whole && course == Pooled,
            _ => whole && course == Pooled && matches!(subset, Subset::All | Subset::Latest),
        };
        let course_fits = match pick {
            Pick::Whole => true,
            Pick::Gap if matches!(course, Series | Peak | WhenPeak) => true,
            Pick::Exceeds if course.tests_snapshots() => true,
            _ => !(course.is_series() || matches!(course, Debut | Yearly | Multiple | Pace | Trend | Whether)),
        };
        let is_of_rows = matches!(quantity, Quantity::Value | Quantity::Rows | Quantity::Exists);
        let is_of_dates = matches!(quantity, Quantity::Dates | Quantity::DateCount | Quantity::First | Quantity::Last);
        let subset_fits = match subset {
            Subset::All => true,
            Subset::Latest => quantity == Quantity::ChangedWhen,
            Subset::Leading => quantity != Quantity::Place && !matches!(course, Changed | Left | Unchanged | Moved),
            Subset::AtPeak => whole && course == Pooled && quantity == Quantity::Value,
            Subset::While | Subset::AllOf => whole && course == Pooled,
            Subset::Beyond => whole && course == At && is_of_rows,
            Subset::Arriving | Subset::Leaving if course.is_series() => whole && quantity == Quantity::Rows,
            Subset::Arriving | Subset::Leaving => whole && course == Pooled && is_of_rows,
            Subset::Returning => whole && course == Pooled && (is_of_rows || is_of_dates),
            Subset::Without => whole && is_of_dates,
            Subset::OfField => {
                whole
                    && matches!(course, Added | Dropped | Kept | Always)
                    && matches!(quantity, Quantity::Value | Quantity::Distinct)
            }
        };
        let lean_fits = if lean == Lean::Level { !self.needs_lean() } else { self.heeds_lean() };
        quantity_fits && course_fits && subset_fits && lean_fits
    }
}
