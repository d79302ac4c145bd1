//! A growable byte buffer for request and response bodies.

use std::io::{self, Write};

use memmap2::MmapMut;

/// Larger buffers are anonymous memory maps, which return to the operating system when dropped. glibc's
/// allocator would keep them in its per-thread arenas after a burst of requests.
const MAX_HEAP_BYTES: usize = 1 << 20;

pub(crate) enum Buffer {
    Heap(Vec<u8>),
    Mapped { map: MmapMut, length: usize },
}

impl Buffer {
    pub fn new() -> Self {
        Self::Heap(Vec::new())
    }

    pub fn len(&self) -> usize {
        self.as_ref().len()
    }

    pub fn capacity(&self) -> usize {
        match self {
            Self::Heap(bytes) => bytes.capacity(),
            Self::Mapped { map, .. } => map.len(),
        }
    }

    /// Grows the capacity to `capacity`, which must exceed the current one.
    pub fn grow(&mut self, capacity: usize) -> io::Result<()> {
        match self {
            Self::Heap(bytes) if capacity <= MAX_HEAP_BYTES => bytes.reserve_exact(capacity - bytes.len()),
            _ => {
                let length = self.len();
                let mut map = MmapMut::map_anon(capacity)?;
                map[..length].copy_from_slice(self.as_ref());
                *self = Self::Mapped { map, length };
            }
        }
        Ok(())
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped { map, length } => &map[..*length],
        }
    }
}

impl Write for Buffer {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        let end = self.len() + chunk.len();
        if end > self.capacity() {
            self.grow(end.next_power_of_two().max(256))?;
        }
        match self {
            Self::Heap(bytes) => bytes.extend_from_slice(chunk),
            Self::Mapped { map, length } => {
                map[*length..end].copy_from_slice(chunk);
                *length = end;
            }
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contents_survive_growth_from_heap_to_map() {
        let expected: Vec<u8> = (0..3 * MAX_HEAP_BYTES).map(|index| (index % 251) as u8).collect();
        let mut buffer = Buffer::new();
        for chunk in expected.chunks(9973) {
            buffer.write_all(chunk).unwrap();
            assert_eq!(matches!(buffer, Buffer::Mapped { .. }), buffer.len() > MAX_HEAP_BYTES);
        }
        assert!(buffer.as_ref() == expected);
    }
}
