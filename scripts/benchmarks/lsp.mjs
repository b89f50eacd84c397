// Times the language server's answers, as an editor sees them, over many files of a tree.
//   node scripts/benchmarks/lsp.mjs FOLDER [--files 100] [--verbose] [-- flags of saltern lsp]
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Editor } from '../../test/lsp/editor.mjs';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { files: { type: 'string', default: '100' }, verbose: { type: 'boolean' } },
});
const [folder, ...flags] = positionals;
if (folder === undefined) throw new Error('Name the folder of a tree');
const root = realpathSync(folder);

/** As quick as anyone types. */
const BETWEEN_KEYS_MS = 50;
const LARGEST_FILES = 10;
/** The cursor goes to the end of the first match of each. */
const SPOTS = [
  /^ {2}\w+\.\w/m,
  /^ {4}- \w/m,
  /^ {6,}- (pkg|file|service|cmd): ./m,
  /^include:\s+- ./m,
  /salt:\/\/\w+\//,
  /salt\[['"]\w+\.\w/,
  /pillar\.get['"]\]\(['"]\w/,
  /\{%-? (from|import\w*) ['"]\w/,
  /\w *\| *\w/,
];

const all = readdirSync(root, { recursive: true })
  .filter((path) => /\.(sls|jinja)$/.test(path) && !/(^|\/)\./.test(path))
  .filter((path) => statSync(join(root, path), { throwIfNoEntry: false })?.isFile())
  .sort();
const step = Math.max(1, Math.floor(all.length / Number(options.files)));
const sizeOf = (path) => statSync(join(root, path)).size;
const largest = all.toSorted((a, b) => sizeOf(b) - sizeOf(a)).slice(0, LARGEST_FILES);
const files = [...new Set([...all.filter((_, index) => index % step === 0), ...largest])];

const samples = new Map();
let editor;

/** Of the server's main thread. On a busy machine it tells more than the clock. */
const cpuMs = () => Number(readFileSync(`/proc/${editor.child.pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;

async function timed(name, path, work) {
  const row = `${name}${editor.isIndexed ? '' : ', while indexing'}`;
  const [start, cpu] = [performance.now(), cpuMs()];
  await work();
  samples.set(row, [...(samples.get(row) ?? []), { path, ms: performance.now() - start, cpu: cpuMs() - cpu }]);
}

/** Opens a file, types two keys of a new state at its end, and asks at each spot. */
async function visit(path) {
  const text = readFileSync(join(root, path), 'utf8');
  await timed('findings on opening', path, () => editor.write(path, text).then(() => editor.diagnostics(path)));
  for (const id of ['a', 'ab']) {
    await sleep(BETWEEN_KEYS_MS);
    const typed = `${text}\nbenchmark_${id}: test.nop\n`;
    await timed('findings after a key', path, () => editor.write(path, typed).then(() => editor.diagnostics(path)));
  }
  for (const found of SPOTS.map((spot) => spot.exec(text)).filter(Boolean))
    for (const what of ['completion', 'hover', 'definition'])
      await timed(what, path, () => editor.ask(what, path, found.index + found[0].length));
  await editor.close(path);
}

async function start() {
  const startedAt = performance.now();
  editor = await new Editor(root, flags).start();
  await editor.write(files[0]);
  await editor.diagnostics(files[0]);
  return startedAt;
}

const startedAt = await start();
const firstMs = performance.now() - startedAt;
await editor.until(() => editor.isIndexed);
const [indexMs, indexCpuMs] = [performance.now() - startedAt, cpuMs()];
await editor.stop();

await start();
await editor.close(files[0]);
for (const path of files.toReversed().slice(LARGEST_FILES)) if (!editor.isIndexed) await visit(path);
await editor.until(() => editor.isIndexed);
for (const path of files) await visit(path);
const peakKiB = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${editor.child.pid}/status`, 'utf8'))[1];
await editor.stop();

console.log(`${files.length} of ${all.length} SLS and Jinja files. Peak memory ${Math.round(peakKiB / 1024)} MiB.`);
console.log(
  `From the start: first findings ${Math.round(firstMs)} ms, whole index ${Math.round(indexMs)} ms (CPU ${Math.round(indexCpuMs)}).`,
);
const rows = [...samples].sort().map(([name, own]) => {
  const at = (key, share) => own.toSorted((a, b) => a[key] - b[key])[Math.floor((own.length - 1) * share)];
  const ms = (key, share) => Math.round(at(key, share)[key]);
  const times = { median: ms('ms', 0.5), p95: ms('ms', 0.95), worst: ms('ms', 1) };
  const slowest = options.verbose && { 'most CPU in': at('cpu', 1).path.slice(-45) };
  return [name, { count: own.length, ...times, 'CPU median': ms('cpu', 0.5), 'CPU worst': ms('cpu', 1), ...slowest }];
});
console.table(Object.fromEntries(rows));
if (editor.complaints.length > 0) throw new Error(editor.complaints.join('\n'));
