//! The four heaps (ECMA-335 II.24.2.3 to II.24.2.5), which only ever grow at their ends.

use cilplan_analyzer::metadata::raw::Streams;
use rustc_hash::FxHashMap;

use crate::buffer::Buffer;

pub(crate) struct Heaps {
    pub(crate) strings: Heap,
    pub(crate) user_strings: Heap,
    pub(crate) blobs: Heap,
    pub(crate) guids: Vec<u8>,
}

pub(crate) struct Heap {
    pub(crate) bytes: Vec<u8>,
    /// Where each added entry is, so that none is added twice.
    added: FxHashMap<Vec<u8>, u32>,
}

impl Heaps {
    pub(crate) fn copy(streams: &Streams<'_>) -> Self {
        Self {
            strings: Heap::copy(streams.strings),
            user_strings: Heap::copy(streams.user_strings),
            blobs: Heap::copy(streams.blobs),
            guids: streams.guids.to_vec(),
        }
    }

    pub(crate) fn string(&mut self, text: &str) -> u32 {
        self.strings.add([text.as_bytes(), &[0]].concat())
    }

    pub(crate) fn blob(&mut self, content: &[u8]) -> u32 {
        self.blobs.add(counted(content))
    }

    pub(crate) fn user_string(&mut self, text: &str) -> u32 {
        let mut content: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let needs_care = |c| matches!(c, '\x01'..='\x08' | '\x0E'..='\x1F' | '\'' | '-' | '\x7F'..);
        content.push(text.contains(needs_care).into());
        self.user_strings.add(counted(&content))
    }

    pub(crate) fn guid(&mut self, guid: [u8; 16]) -> u32 {
        self.guids.align(guid.len());
        self.guids.extend(guid);
        (self.guids.len() / guid.len()) as u32
    }
}

impl Heap {
    fn copy(old: &[u8]) -> Self {
        let mut bytes = old.to_vec();
        // An empty heap needs its empty entry, and a last string its end.
        if bytes.last() != Some(&0) {
            bytes.push(0);
        }
        Self { bytes, added: FxHashMap::from_iter([(vec![0], 0)]) }
    }

    /// Whether an entry was added at an offset greater than `limit`.
    pub(crate) fn added_past(&self, limit: u32) -> bool {
        self.added.values().any(|&offset| offset > limit)
    }

    fn add(&mut self, entry: Vec<u8>) -> u32 {
        *self.added.entry(entry).or_insert_with_key(|entry| {
            self.bytes.extend(entry);
            (self.bytes.len() - entry.len()) as u32
        })
    }
}

fn counted(content: &[u8]) -> Vec<u8> {
    let mut entry = Vec::new();
    entry.put_compressed(content.len() as u32);
    entry.extend(content);
    entry
}
