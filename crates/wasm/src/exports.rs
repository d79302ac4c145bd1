//! The module's exported functions, and the state of an instance.

#![allow(unsafe_code, reason = "an export needs `no_mangle`; no name here is also a symbol of a dependency")]

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use reelsense_core::Model;

use crate::request::Request;
use crate::response::{HeadDescription, serialize_result};

static MODEL: OnceLock<Model> = OnceLock::new();
thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::default());

/// Replaces the buffer with `size` zero bytes.
#[unsafe(no_mangle)]
extern "C" fn allocate_buffer(size: usize) {
    BUFFER.take();
    BUFFER.set(vec![0; size]);
}

#[unsafe(no_mangle)]
extern "C" fn get_buffer_address() -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| buffer.as_mut_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn get_buffer_size() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// Opens the model file in the buffer. The result describes its heads.
#[unsafe(no_mangle)]
extern "C" fn load_model() {
    // A panic is a trap, which has no message. An allocation failure traps too, and leaves the buffer empty.
    std::panic::set_hook(Box::new(|panic| BUFFER.set(panic.to_string().into())));
    let model = Model::from_shared_bytes(Arc::new(BUFFER.take())).map_err(|error| error.to_string());
    let describe_heads =
        |model| MODEL.get_or_init(|| model).heads().iter().map(HeadDescription::from).collect::<Vec<_>>();
    BUFFER.set(serialize_result(model.map(describe_heads)));
}

/// Runs the [`Request`] in the buffer.
#[unsafe(no_mangle)]
extern "C" fn handle_request() {
    let model = MODEL.get().expect("`load_model` has succeeded");
    let request: Request = serde_json::from_slice(&BUFFER.take()).expect("the caller validates requests");
    BUFFER.set(request.run(model));
}
