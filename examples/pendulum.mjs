// pendulum.c in JavaScript. With the npm package, it ends on the same bits as with the C package and the crate.
//
//     nolibm emit all --to js --package nolibm-js
//     node --import ./nolibm-js/install.js examples/pendulum.mjs
const [STEP, GRAVITY] = [0.001, 9.81];

// A state is the two angles, and then their speeds.
function rate([upper, lower, upperSpeed, lowerSpeed]) {
    const sine = Math.sin(upper - lower), cosine = Math.cos(upper - lower);
    const a = -sine * lowerSpeed * lowerSpeed - 2 * GRAVITY * Math.sin(upper);
    const b = sine * upperSpeed * upperSpeed - GRAVITY * Math.sin(lower);
    const determinant = 2 - cosine * cosine;
    return [upperSpeed, lowerSpeed, (a - cosine * b) / determinant, (2 * b - cosine * a) / determinant];
}

const moved = (s, by, time) => [s[0] + time * by[0], s[1] + time * by[1], s[2] + time * by[2], s[3] + time * by[3]];

let s = [2, 3, 0, 0];
for (let step = 0; step < 1000000; step++) {
    const a = rate(s), b = rate(moved(s, a, STEP / 2)), c = rate(moved(s, b, STEP / 2)), d = rate(moved(s, c, STEP));
    s = moved(s, moved(moved(moved(a, b, 2), c, 2), d, 1), STEP / 6);
}
console.log(`angles ${s[0]} ${s[1]}\nspeeds ${s[2]} ${s[3]}`);
