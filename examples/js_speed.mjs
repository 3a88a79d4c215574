// Scalar calls of emitted JavaScript beside Math's own functions:
//
//     nolibm emit sin cos tan exp log pow atan tanh float32 float64 --to js -o math.mjs
//     node examples/js_speed.mjs math.mjs [LOW HIGH]
//
// The sides take turns, and each one's best round counts. Above 1, the emitted function is the faster.
import { pathToFileURL } from "node:url";

const emitted = await import(pathToFileURL(process.argv[2]));
const [SIZE, ROUNDS] = [1 << 14, 300];
const RANGES = { log: [0.01, 100], pow: [0.1, 10], exp: [-20, 20], tanh: [-5, 5] };

// Each function gets a loop of its own, as it would in a program, so that the call has one target.
let loops = 0;
const loopFor = (f) =>
    new Function("f", `return function loop${loops++}(x, y) {
        let sum = 0;
        for (let i = 0; i < x.length; i++) sum += f(${f.length > 1 ? "x[i], y[i]" : "x[i]"});
        return sum;
    }`)(f);

console.log("| Function | ns | Math's ns | Speed |\n|---|---|---|---|");
for (const [entry, f] of Object.entries(emitted)) {
    const [, name, format] = entry.match(/^nolibm_(\w+)_(float32|float64)$/) ?? [];
    if (!Math[name]) continue;
    const [low, high] = process.argv[4] ? process.argv.slice(3).map(Number) : RANGES[name] ?? [-100, 100];
    const [x, y] = [0, 1].map(() => Float64Array.from({ length: SIZE }, () => low + (high - low) * Math.random()));
    const sides = [f, Math[name]].map(loopFor);
    const best = [Infinity, Infinity];
    for (let round = 0; round < ROUNDS; round++)
        sides.forEach((loop, k) => {
            const start = performance.now();
            loop(x, y);
            best[k] = Math.min(best[k], ((performance.now() - start) * 1e6) / SIZE);
        });
    console.log(`| ${name} ${format} | ${best[0].toFixed(1)} | ${best[1].toFixed(1)} | ${(best[1] / best[0]).toFixed(2)} |`);
}
