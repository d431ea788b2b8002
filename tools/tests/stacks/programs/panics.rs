// SPDX-License-Identifier: GPL-2.0-only
//! Panics, and with an argument catches that. Tests look for the tag.

#[inline(never)]
fn fail() {
    panic!("on purpose"); // PANIC
}

fn main() {
    if std::env::args().count() > 1 {
        let _ = std::panic::catch_unwind(fail);
    } else {
        fail();
    }
}
