//! GloVe (Pennington, Socher and Manning, 2014). With `X` the weighted count of word `i` near word `j`,
//! it minimizes `½ Σ f(X) (wᵢ·cⱼ + bᵢ + bⱼ − ln X)²` over the pairs that occur, by AdaGrad.

mod counts;
mod step;
mod training;

pub(super) use training::train;
