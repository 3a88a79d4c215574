// pendulum.c in Rust. With the crate, it ends on the same bits as with the C package and the npm package.
//
//     nolibm emit all --to rust --package nolibm-rs
//     rustc -O --edition 2021 --crate-type lib --crate-name nolibm nolibm-rs/src/lib.rs
//     rustc -O --edition 2021 --extern libm=libnolibm.rlib examples/pendulum.rs && ./pendulum
use libm::{cos, sin};

const STEP: f64 = 0.001;
const GRAVITY: f64 = 9.81;

type State = [f64; 4]; // the two angles, and then their speeds

fn rate([upper, lower, upper_speed, lower_speed]: State) -> State {
    let (sine, cosine) = (sin(upper - lower), cos(upper - lower));
    let a = -sine * lower_speed * lower_speed - 2.0 * GRAVITY * sin(upper);
    let b = sine * upper_speed * upper_speed - GRAVITY * sin(lower);
    let determinant = 2.0 - cosine * cosine;
    [upper_speed, lower_speed, (a - cosine * b) / determinant, (2.0 * b - cosine * a) / determinant]
}

fn moved(s: State, by: State, time: f64) -> State {
    core::array::from_fn(|k| s[k] + time * by[k])
}

fn main() {
    let mut s = [2.0, 3.0, 0.0, 0.0];
    for _ in 0..1_000_000 {
        let a = rate(s);
        let b = rate(moved(s, a, STEP / 2.0));
        let c = rate(moved(s, b, STEP / 2.0));
        let d = rate(moved(s, c, STEP));
        s = moved(s, moved(moved(moved(a, b, 2.0), c, 2.0), d, 1.0), STEP / 6.0);
    }
    println!("angles {} {}\nspeeds {} {}", s[0], s[1], s[2], s[3]);
}
