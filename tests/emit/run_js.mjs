// node run_js.mjs MODULE CALLS: CALLS lists each function's name and its arrays, as [type, file]. Rewrites the files.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const emitted = await import(pathToFileURL(process.argv[2]));
for (const [name, operands] of JSON.parse(readFileSync(process.argv[3]))) {
    const arrays = operands.map(([type, file]) => new globalThis[type](new Uint8Array(readFileSync(file)).buffer));
    emitted[name](...arrays);
    operands.forEach(([, file], k) => writeFileSync(file, arrays[k]));
}
