//! Every kernel against a scalar reference, at empty and tile-edge sizes, on each instruction set.

mod layers;
mod matmul;
mod support;
mod vector;
