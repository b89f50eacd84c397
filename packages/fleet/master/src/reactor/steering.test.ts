import { Provenance } from '@saltern/template';
import { type Loose, toPlain, toValue } from '@saltern/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderEnvironment } from '../../../../../test/support/render-environment.ts';
import { readReactions } from './reactions.ts';
import { renderReactorFile } from './render.ts';

/** The reactions of a file to an event whose data has `x`, or why there are none. */
async function react(body: string, x: Loose) {
  const file = { label: 'r.sls', path: 'r.sls', saltenv: 'base', read: async () => `r:\n  ${body}\n` };
  const environment = { ...renderEnvironment(), provenance: new Provenance() };
  try {
    const rendered = await renderReactorFile(file, { tag: 't', data: toValue({ x }) }, environment);
    const { reactions, faults } = readReactions(rendered, 'r.sls');
    return faults[0] ?? toPlain(toValue(reactions as Loose));
  } catch (error) {
    return error.message;
  }
}

const job = (...args: string[]) => `local.cmd.run:\n    - ${args.join('\n    - ')}`;

test.each<[string, Loose, RegExp]>([
  [job('tgt: db1', "arg: ['v={{ data.x }}']"), "1', 'runas=root", /not be read as one value; line 4/],
  [job('tgt: db1', 'arg: ["v={{ data.x | lower }}"]'), '1", "RUNAS=root', /not be read as one value/],
  [job('tgt: db1', 'arg: [{{ data.x }}]'), 'a, b', /not be read as one value/],
  [job('tgt: db1', 'arg: [v={{ data.x | json }}]'), 'a, b', /not be read as one value/],
  [job('tgt: db1', 'kwarg: {cmd: {{ data.x }} }'), 'a, runas: root', /not be read as one value/],
  [job('tgt: db1', 'arg: {{ data.x }}'), '[a, b]', /not be read as one value/],
  [job('tgt: db1', 'arg: rm -r /srv/{{ data.x }}/cache'), ' #', /not be read as one value/],
  [job('tgt: db1', 'arg: {{ data.x | base64_decode }}'), btoa('a\n    - tgt: b'), /not be read as one value/],
  [job('tgt: db1', "arg: ['{{ data.x.split('/')[1] }}']"), "a/b', 'c", /not be read as one value/],
  [job('tgt: db1', 'arg: [{% for c in data.x %}{{ c }}{% endfor %}]'), 'a,b', /not be read as one value/],
  [job('tgt: db1', 'arg: {{ [data.x] }}'), `a", 'b', "`, /not be read as one value|expected/],
  [job('tgt: &t db1', 'arg: {{ data.x }}'), '*t', /not be read as one value/],
  [job('tgt: db1', 'arg: [ls, {{ data.x | json }}]'), 'runas=root', /keyword argument/],
  [job('tgt: db1', 'arg: [ls, {{ data.x | json }}]'), { __kwarg__: true, runas: 'root' }, /keyword argument/],
  [job('tgt: db1', 'args: [ls, {{ data.x | json }}]'), { runas: 'root' }, /keyword argument/],
  [job('tgt: {{ data.x | json }}'), '*', /pattern of 'tgt'/],
  [job('tgt: {{ [data.x] | json }}'), '*', /pattern of 'tgt'/],
  [job("tgt: 'web-{{ data.x }}'", 'tgt_type: list'), '1,db1', /pattern of 'tgt'/],
  [job("tgt: '{{ data.x }} and G@a:b'", 'tgt_type: compound'), 'db1 or a', /pattern of 'tgt'/],
  [job("tgt: '{{ data.x }}'", 'tgt_type: compound'), 'G@os:Debian', /pattern of 'tgt'/],
  [job("tgt: '{{ data.x }}'", 'tgt_type: pcre'), 'a|', /pattern of 'tgt'/],
  ['wheel.key.delete: [args: [match: {{ data.x | json }}]]', '*', /pattern of 'match'/],
  ['wheel.key.delete: [arg: [{{ data.x | json }}]]', '*', /pattern of 'match'/],
])('%s refuses %j', async (body, x, why) => {
  expect(await react(body, x)).toMatch(why);
});

test.each<[string, Loose, object]>([
  [job("tgt: '{{ data.x }}'"), 'kim@web-1.example.com', { target: 'kim@web-1.example.com' }],
  [job("tgt: '{{ data.x }}* and not db*'", 'tgt_type: compound'), 'web', { target: 'web* and not db*' }],
  [job("tgt: {{ data.x.split(',') | json }}", 'tgt_type: list'), 'a,b', { target: ['a', 'b'] }],
  [job('tgt: a', 'arg: [echo {{ data.x }}]'), "it's 10:30", { calls: [{ args: ["echo it's 10:30"] }] }],
  [job('tgt: a', "arg: [{{ data.x | join(', ') }}]"), ['b c', 'd'], { calls: [{ args: ['b c', 'd'] }] }],
  [job('tgt: a', 'kwarg: {{ data.x }}'), { b: 'c, d' }, { calls: [{ kwargs: { b: 'c, d' } }] }],
  [job('tgt: a', "args: [{{ {'x': data.x} | json }}]"), '*', { calls: [{ kwargs: { x: '*' } }] }],
  [job('tgt: a', 'arg: |\n        {{ data.x | indent(8) }}'), 'a: 1\n- b', { calls: [{ args: ['a: 1\n- b\n'] }] }],
])('%s takes %j', async (body, x, expected) => {
  expect(await react(body, x)).toMatchObject([{ job: expected }]);
});

const signs = fc.string({
  unit: fc.constantFrom(...'ab1 \n\t\'"\\,:-#[]{}&*!|>%=?é\ue02c'),
  minLength: 1,
  maxLength: 12,
});

test.each(['json', 'tojson', 'yaml', 'yaml_dquote'])('any text arrives whole through %s', async (filter) => {
  const arrives = fc.asyncProperty(signs, async (x) => {
    const got = await react(job('tgt: a', `kwarg:\n        v: {{ data.x | ${filter} | indent(10) }}`), x);
    expect(got).toMatchObject([{ job: { calls: [{ kwargs: { v: x } }] } }]);
  });
  await fc.assert(arrives, { seed: 3, numRuns: 300 });
});

test.each(['{{ data.x }}', "'{{ data.x }}'", '"{{ data.x }}"'])('no text adds an argument to %s', async (printed) => {
  const staysOne = fc.asyncProperty(signs, async (x) => {
    const got = await react(job('tgt: a', `arg: [first, ${printed}, last]`), x);
    if (typeof got !== 'string') expect(got.map(({ job }) => job.calls[0].args.length)).toEqual([3]);
  });
  await fc.assert(staysOne, { seed: 3, numRuns: 500 });
});
