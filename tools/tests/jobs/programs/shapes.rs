// SPDX-License-Identifier: GPL-2.0-only
// A hot loop, for a profile to find.

#[inline(never)]
fn area(side: u64) -> u64 {
    if side % 100 == 0 { 3 * side * side } else { side * side }
}

fn main() {
    let rounds = 5000 * std::env::args().count() as u64;
    println!("{}", (0..rounds).fold(0, |sum, side| (sum + area(side)) % 1000003));
}
