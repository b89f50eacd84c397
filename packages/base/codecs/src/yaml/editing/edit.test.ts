import { clone, float, isMapping, toValue } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseYaml } from '../parse.ts';
import { toYaml } from '../write.ts';
import { editYaml } from './edit.ts';

async function edit(text, wanted, octal = false) {
  const warnings = [];
  const log = { warn: (message) => warnings.push(message) };
  return { text: await editYaml({ path: 'f', bytes: Buffer.from(text), octal }, toValue(wanted), log), warnings };
}

test.each([
  ["a file without comments takes Salt's form", '\ufeffb: [1]\r\n', { b: [1], a: 2 }, '\ufeffa: 2\r\nb:\r\n- 1\r\n'],
  ['a value keeps its quotes and comment', 'b:   "x"  # why\na: 1\n', { a: 1, b: 'y' }, 'b:   "y"  # why\na: 1\n'],
  ['a BOM and CRLF stay', '\ufeff# c\r\na: 1', { a: 1, b: [2] }, '\ufeff# c\r\na: 1\r\nb:\r\n- 2\r\n'],
  [
    'YAML 1.1 is read as ever',
    'a: yes #\non: 0644\n',
    parseYaml('{a: true, true: 644, b: 1}'),
    'a: yes #\non: 0644\nb: 1\n',
  ],
  ['text that looks typed is quoted', 'a: x #\nb: x\n', { a: 'yes', b: '0644' }, "a: 'yes' #\nb: '0644'\n"],
  ['1, 1.0 and True differ', 'a: 1 #\nb: 1\n', { a: true, b: float(1) }, 'a: true #\nb: 1.0\n'],
  ['a tag goes with its value', 'a: !!str 1 # c\n', { a: 2 }, 'a: 2 # c\n'],
  ['a block of text stays one', 'a: | # c\n  x\n\nb: 1\n', { a: 'y\nz\n', b: 1 }, 'a: | # c\n  y\n  z\n\nb: 1\n'],
  [
    'new parts are indented alike',
    'a: #\n    - 1\n',
    { a: [1], b: { c: [2] } },
    'a: #\n    - 1\nb:\n    c:\n        - 2\n',
  ],
  ['items keep their comments', '- a # 1\n- b # 2\n- c # 3\n', ['b', 'c', 'd'], '- b # 2\n- c # 3\n- d\n'],
  ['also equal ones', '- a # 1\n- a # 2\n', ['b', 'a'], '- b # 1\n- a # 2\n'],
  ['an emptied list keeps comments', 'a: # 1\n  # 2\n  - x\n', { a: [] }, 'a: [] # 1\n  # 2\n'],
  ['an emptied file does', '# 1\na: 1\n', {}, '# 1\n{}\n'],
  ['and is filled again', '# 1\n{}\n', { a: 1, b: 2 }, '# 1\na: 1\nb: 2\n'],
  ['a file of comments is added to', '---\n# 1\n', { a: 1 }, '---\n# 1\na: 1\n'],
  ['brackets stay', 'a: [x, "y", z] # c\n', { a: ['y', 'p,q'] }, 'a: ["y", \'p,q\'] # c\n'],
  ['also over lines', 'a: [\n  x, # 1\n  z # 2\n]\n', { a: ['z', 'w'] }, 'a: [\n  z, # 2\n  w\n]\n'],
  ['a closing bracket stays indented', 'a: [x,\n  y] #\n', { a: ['x'] }, 'a: [x\n  ] #\n'],
  ['the last of two keys counts', 'a: 1\nb: 1\na: 2 #\nb: 2\n', { a: 3 }, 'a: 3 #\n'],
  ['an alias keeps its value', 'a: &x 1 # c\nb: *x\n', { a: 2, b: 1 }, 'a: &x 2 # c\nb: 1\n'],
  [
    'a merged key is overridden',
    'a: &x {p: 1}\nb:\n  <<: *x # c\n',
    { a: { p: 1 }, b: { p: 2 } },
    'a: &x {p: 1}\nb:\n  <<: *x # c\n  p: 2\n',
  ],
  [
    'a merged key is removed',
    'a: &x {p: 1, q: 2}\nb: # c\n  <<: *x\n',
    { a: { p: 1, q: 2 }, b: { q: 2 } },
    'a: &x {p: 1, q: 2}\nb: # c\n  q: 2\n',
  ],
])('%s', async (_rule, before, wanted, after) => {
  expect(await edit(before, wanted)).toEqual({ text: after, warnings: [] });
});

test('0644 is octal for a reader that takes it so', async () => {
  expect((await edit('a: 0644 #\nb: 0644\n', { a: 420, b: 644 }, true)).text).toBe('a: 0644 #\nb: 644\n');
});

test.each([
  ['an anchor that is in use is removed', 'a: &x 1 # c\nb: *x\n', { b: 1 }],
  ['lines end in CR alone', '# c\ra: 1\r', { a: 2 }],
  ['only our reader accepts it', 'a: [1,\n2] # c\nb: "x\ny"\n', { a: [1], b: 'z' }],
])('a file is written afresh, with a warning, where %s', async (_rule, before, wanted) => {
  expect(await edit(before, wanted)).toEqual({ text: toYaml(wanted), warnings: [expect.stringContaining('comments')] });
});

const SCALARS = [
  'web',
  'yes',
  'n',
  '0644',
  '1.0',
  '1e3',
  '12:30',
  '~',
  '"a # b"',
  "'it''s'",
  '[1, "x"]',
  '{p: 1, q: [2]}',
];

/** A tree of scalars as written, lists, and mappings as records. */
const { tree } = fc.letrec((tie) => ({
  tree: fc.dictionary(fc.constantFrom('a', 'b', 'c', "'d e'", 'off', '7'), tie('node'), { minKeys: 1, maxKeys: 4 }),
  node: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...SCALARS, ''),
    fc.array(tie('node'), { minLength: 1, maxLength: 3 }),
    tie('tree'),
  ),
}));

/** Each line with the path of its entry, and a comment of its own. */
function linesOf(node, step, path = []) {
  const margin = ' '.repeat(step * path.length);
  return Object.entries(node).flatMap(([key, child]) => {
    const own = [...path, Array.isArray(node) ? Number(key) : parseYaml(key)];
    const value = typeof child === 'string' ? ` ${child}` : '';
    const line = `${margin}${Array.isArray(node) ? '-' : `${key}:`}${value}  # of ${own.join('/')}.`;
    const above = { path: own, line: `${margin}# above ${own.join('/')}.` };
    return [above, { path: own, line }, ...(value ? [] : linesOf(child, step, own))];
  });
}

function placesIn(parent, path = []) {
  if (!isMapping(parent) && !Array.isArray(parent)) return [];
  return [...parent.entries()].flatMap(([key, child]) => [
    { parent, key, path: [...path, key] },
    ...placesIn(child, [...path, key]),
  ]);
}

const newValue = fc.oneof(
  fc.constantFrom('on', '0755', 'a: b', '# c', 'two\nlines\n', 'é', '', null, float(2), Buffer.from([1])),
  fc.jsonValue({ maxDepth: 2 }).map((json) => parseYaml(toYaml(json))),
);
const change = fc.record({ verb: fc.constantFrom('set', 'remove', 'add'), at: fc.nat(), value: newValue });

/** Gives the path of what it touched, or for a new entry `undefined`. */
function apply(document, { verb, at, value }) {
  const places = placesIn(document);
  if (places.length === 0) return undefined;
  const { parent, key, path } = places[at % places.length];
  if (isMapping(parent))
    verb === 'remove' ? parent.delete(key) : parent.set(verb === 'add' ? 'new' : key, clone(value));
  else parent.splice(key, verb === 'add' ? 0 : 1, ...(verb === 'remove' ? [] : [clone(value)]));
  // Of equal items in a list, any may be the one that changed.
  const list = path.findIndex((_, depth) => {
    const items = places.find((place) => place.path.length === depth + 1 && startsWith(path, place.path)).parent;
    return (
      Array.isArray(items) && new Set(items.map((item) => toYaml(item))).size < items.length + Number(verb === 'remove')
    );
  });
  return list < 0 ? path : path.slice(0, list);
}

const startsWith = (path, start) => start.every((step, at) => path[at] === step);

test('after any edit the meaning is right, and lines that it does not touch are as they were', async () => {
  const layout = fc.record({ step: fc.constantFrom(2, 4), end: fc.constantFrom('\n', '\r\n') });
  const holds = fc.asyncProperty(tree, layout, change, async (written, { step, end }, one) => {
    const lines = linesOf(written, step);
    const before = lines.map(({ line }) => line + end).join('');
    const wanted = parseYaml(before);
    const touched = apply(wanted, one);
    const { text, warnings } = await edit(before, wanted);
    expect([parseYaml(text), warnings]).toEqual([wanted, []]);
    const others = lines.filter(({ path }) => !startsWith(path, touched) && !startsWith(touched, path));
    const untouched = others.map(({ line }) => line);
    expect(text.split(end).filter((line) => untouched.includes(line))).toEqual(untouched);
  });
  await fc.assert(holds, { seed: 15, numRuns: 250 });
});

test('edits upon edits of any layout keep the meaning right, in place', async () => {
  const layout = fc.record({ flow: fc.constantFrom(false, true, 'leaves'), width: fc.constantFrom(20, 80) });
  const rounds = fc.array(fc.array(change, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 });
  const holds = fc.asyncProperty(tree, layout, rounds, async (written, options, edits) => {
    const wanted = parseYaml(
      linesOf(written, 2)
        .map(({ line }) => line)
        .join('\n'),
    );
    let text = `# head\n${toYaml(wanted, options)}`;
    for (const changes of edits) {
      for (const one of changes) apply(wanted, one);
      ({ text } = await edit(text, wanted));
      expect([parseYaml(text), text.split('\n')[0]]).toEqual([wanted, '# head']);
    }
  });
  await fc.assert(holds, { seed: 15, numRuns: 150 });
});
