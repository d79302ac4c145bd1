//! Opens a small model's tensors under any JSON header, of either format. The checksum is valid, so that the
//! header reaches the code behind it.

#![no_main]

use std::sync::Arc;

use reelsense_core::Model;
use reelsense_core::format::{Container, TensorData, write_container};

const FIXTURE: &[u8] = include_bytes!("../../crates/reelsense/tests/model/fixtures/format-1.safetensors");

libfuzzer_sys::fuzz_target!(|header: &str| {
    let fixture = Container::parse(FIXTURE).unwrap();
    let copy_tensor = |name: String| {
        let (dtype, shape, range) = fixture.locate_tensor(&name).unwrap();
        TensorData { name, dtype, shape: shape.into(), bytes: FIXTURE[range].into() }
    };
    let mut bytes = Vec::new();
    write_container(&mut bytes, header.into(), fixture.list_tensor_names().into_iter().map(copy_tensor).collect()).unwrap();
    if let Ok(model) = Model::from_shared_bytes(Arc::new(bytes)) {
        let names: Vec<&String> = model.heads().iter().map(|head| &head.name).collect();
        model.with_heads(&names).unwrap().predict_serial(&["a great, dull film", "", "bad"]);
        model.explain("not bad");
    }
});
