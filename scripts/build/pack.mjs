// Bundles the commands into chunks, split where the source says `import()`, and joins those into one file.
import { relative, resolve } from 'node:path';
import { rolldown } from 'rolldown';
import { parseSync, Visitor } from 'rolldown/utils';
import { BUNDLING } from './bundling.mjs';

/** Libraries that the source loads with `require` on first use. Each gets a chunk, so that the others need not read it. */
const REQUIRED_LATE = { pino: 'pino', 'msgpackr/index-no-eval': 'msgpackr' };

const requiredLate = {
  name: 'required-late',
  resolveId: {
    filter: { id: new RegExp(`^(${Object.keys(REQUIRED_LATE).join('|')})$`) },
    handler: (id, _importer, { kind }) =>
      kind === 'require-call' ? { id: `./${REQUIRED_LATE[id]}.js`, external: 'absolute' } : undefined,
  },
};

/**
 * zeromq's JavaScript is bundled, as Node takes ten times as long to load its files. Only the module that says where its
 * native code is cannot be, since it goes by its own place.
 */
const zeromqAddon = {
  name: 'zeromq-addon',
  resolveId: {
    filter: { id: /^\.\/load-addon$/ },
    handler: (_id, importer) =>
      importer.includes('/node_modules/zeromq/') ? resolve(import.meta.dirname, 'zeromq-addon.mjs') : undefined,
  },
};

/** One byte a character is quicker to read and takes half the memory. The bundler leaves a few others. */
const asAscii = (code) =>
  code.replace(/[^\0-\x7f]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

const EXPORT_GETTER =
  /Object\.defineProperty\(exports, "([\w$]+)", \{\s*enumerable: !0,\s*get: function\(\) \{\s*return ([\w$]+);\s*\}\s*\}\)/g;

/** Every name that is assigned to anywhere in the code, in whichever scope. */
function assignedNames(code) {
  const names = new Set();
  const note = (target) => {
    if (target.type === 'MemberExpression') return;
    for (const name of code.slice(target.start, target.end).match(/[\w$]+/g) ?? []) names.add(name);
  };
  new Visitor({
    AssignmentExpression: ({ left }) => note(left),
    UpdateExpression: ({ argument }) => note(argument),
  }).visit(parseSync('chunk.cjs', code).program);
  return names;
}

/** One chunk reads another's names through getters, which cost a call at every use. Only a name that changes needs one. */
function withPlainExports(code) {
  if (code.search(EXPORT_GETTER) < 0) return code;
  const changing = assignedNames(code);
  return code.replace(EXPORT_GETTER, (getter, key, name) => (changing.has(name) ? getter : `exports.${key} = ${name}`));
}

/** The loader runs a chunk's imports to their end before the chunk itself. */
function refuseCycles(chunks) {
  const waiting = new Map(chunks.map(({ fileName, imports }) => [fileName, imports]));
  while (waiting.size > 0) {
    const ready = [...waiting].filter(([, imports]) => !imports.some((name) => waiting.has(name)));
    if (ready.length === 0)
      throw new Error(`Some of these chunks import each other: ${[...waiting.keys()].join(', ')}`);
    for (const [name] of ready) waiting.delete(name);
  }
}

/**
 * The text of all chunks, each followed by its source map. `places` has the offset of each and those two lengths, by the
 * id that others require it by.
 */
export async function buildPack(root, notices) {
  const bundler = await rolldown({
    ...BUNDLING,
    input: {
      main: 'packages/apps/cli/src/main.ts',
      ...Object.fromEntries(Object.entries(REQUIRED_LATE).map(([id, name]) => [name, id])),
    },
    external: BUNDLING.external.filter((library) => library !== 'zeromq'),
    plugins: [...BUNDLING.plugins, requiredLate, zeromqAddon, notices],
  });
  const { output } = await bundler.generate({
    format: 'cjs',
    strict: true,
    chunkFileNames: '[name].js',
    // A `vm.Script` has no loader for `import()`.
    dynamicImportInCjs: false,
    topLevelVar: true,
    comments: false,
    charset: 'ascii',
    sourcemap: 'hidden',
    sourcemapExcludeSources: true,
    sourcemapPathTransform: (source, map) => relative(root, resolve(map, '..', source)),
    // Names stay for stack traces, and lines stay short since Node prints the one that threw.
    minify: {
      compress: { keepNames: { function: true, class: true } },
      mangle: false,
      codegen: { removeWhitespace: false },
    },
  });
  const chunks = output.filter(({ type }) => type === 'chunk');
  refuseCycles(chunks);
  const places = {};
  let text = '';
  for (const { fileName, code, map } of chunks) {
    const wrapped = `(function (module, exports, require, __filename, __dirname) {${asAscii(withPlainExports(code))}\n})\n`;
    const sourceMap = asAscii(`${JSON.stringify({ sources: map?.sources ?? [], mappings: map?.mappings ?? '' })}\n`);
    places[`./${fileName}`] = [text.length, wrapped.length, sourceMap.length];
    text += wrapped + sourceMap;
  }
  return { text, places };
}
