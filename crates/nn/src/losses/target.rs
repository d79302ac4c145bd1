//! Training targets.

/// The expected result of one head for one text.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// One class.
    Class(usize),
    /// Distinct classes: the labels of a multi-label head, or otherwise a uniform distribution over them.
    Classes(&'a [usize]),
    /// A probability for each class. They sum to 1, except for a multi-label head.
    Distribution(&'a [f32]),
    /// For token tags: each token's class, or `None` where it is missing.
    Tags(&'a [Option<u16>]),
}

/// A target, and the factor on its loss.
#[derive(Clone, Copy, Debug)]
pub struct WeightedTarget<'a> {
    /// The expected result.
    pub target: Target<'a>,
    /// Multiplies the loss.
    pub weight: f32,
}

impl Target<'_> {
    /// Panics unless this is a target for a whole text with `class_count` classes.
    pub(super) fn assert_class_count(self, class_count: usize) {
        let is_valid = match self {
            Self::Class(class) => class < class_count,
            Self::Classes(classes) => classes.iter().all(|&class| class < class_count),
            Self::Distribution(probabilities) => probabilities.len() == class_count,
            Self::Tags(_) => false,
        };
        assert!(is_valid, "{self:?} is not a target for a text with {class_count} classes");
    }

    /// The probability that `class` is one of the text's labels.
    pub(super) fn get_membership(self, class: usize) -> f32 {
        match self {
            Self::Class(expected) => f32::from(class == expected),
            Self::Classes(classes) => f32::from(classes.contains(&class)),
            Self::Distribution(probabilities) => probabilities[class],
            Self::Tags(_) => unreachable!("rejected by assert_class_count"),
        }
    }

    /// The probability that `class` is the text's only label.
    pub(super) fn get_probability(self, class: usize) -> f32 {
        match self {
            Self::Classes(classes) => self.get_membership(class) / classes.len().max(1) as f32,
            _ => self.get_membership(class),
        }
    }
}
