//! What a head should output for each text.

/// A labelled byte range of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LabelledSpan {
    /// The offset of the first byte.
    pub start: usize,
    /// The offset after the last byte.
    pub end: usize,
    /// An index into [`TargetColumn::labels`].
    pub class: usize,
}

/// One text's target for one head. Classes are indices into [`TargetColumn::labels`].
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Target {
    /// The text adds nothing to this head's loss.
    #[default]
    Missing,
    /// Exactly one class.
    Class(usize),
    /// Any number of classes, for a multi-label head.
    Classes(Box<[usize]>),
    /// A probability for each class. They sum to 1, except for a multi-label head.
    Distribution(Box<[f32]>),
    /// Non-overlapping spans in text order, for a token-tag head. Other tokens are outside any span.
    Spans(Box<[LabelledSpan]>),
}

/// Every text's target for one head.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TargetColumn {
    /// The class names.
    pub labels: Vec<String>,
    /// One for each text.
    pub targets: Vec<Target>,
}
