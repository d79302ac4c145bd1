//! The WebAssembly module of the npm package. `js/instance.ts` is its only caller.
//!
//! An instance holds one model and one buffer. The caller writes a model file or a JSON request into the buffer and
//! calls a function, which replaces the contents with JSON: `{"Ok": result}` or `{"Err": message}`.

#[cfg(all(target_arch = "wasm32", not(target_feature = "simd128")))]
compile_error!("RUSTFLAGS overrides .cargo/config.toml, so it must include -Ctarget-feature=+simd128");

mod exports;
mod request;
mod response;
