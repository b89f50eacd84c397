/** @module-tag python3 */
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Mako writes its expressions so.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords } from '../support/scratch-minion.ts';
import { syncedMinion } from './scratch-python.ts';

const chunksOf = async ({ call }, sls, more = {}) => call('state.show_low_sls', sls, keywords(more));

test('pyobjects has maps, imports, requisites, includes and extends', async () => {
  const minion = await syncedMinion({
    'map.sls': `#!pyobjects
Test.nop("never")
class Web(Map):
  merge = "web"
  class Linux:
    __grain__ = "kernel"
    package = "nginx"
    port = 80
  class Other:
    package = "other"
def site(name): Test.nop(name)
`,
    'base.sls': 'base: test.nop',
    'web.sls': `#!pyobjects\r
from salt://map.sls import Web, site as add\r
include("base")
Test.nop(extend("base"), port=Web.port)
with Pkg.installed(Web.package), SshAuth("key", "watch"):
  add("site")
Cmd.run("last", onchanges=Test("site"))
`,
    'broken.sls': '#!pyobjects\nimport salt://map.sls\nTest.nop(map.Web.package)\nTest.nop("nginx")\n',
  });
  const high = await minion.call('state.show_sls', 'web', keywords({ pillar: { web: { port: 81 } } }));
  expect(high.__extend__[0].base.test).toContainEqual({ port: 81 });
  expect(await chunksOf(minion, 'web')).toMatchObject([
    { name: 'base' },
    { state: 'pkg', name: 'nginx' },
    { name: 'site', require: [{ pkg: 'nginx' }], watch: [{ ssh_auth: 'key' }] },
    { name: 'last', onchanges: [{ test: 'site' }] },
  ]);
  expect((await chunksOf(minion, 'broken'))[0]).toMatch(/"broken.sls", line 4.*A state with id 'nginx'/s);
});

test("pydsl orders, extends, and calls an included file's functions", async () => {
  const minion = await syncedMinion({
    'lib.sls': '#!pydsl\nstate("base").test.nop()\ndef add(name): return state(name).test.nop()\n',
    'web.sls': `#!pydsl
lib = include("lib")
extend(state("base").test.nop(port=1))
__pydsl__.set(ordered=True)
first = lib.add("first")
state("second").cmd.run("true", cwd="/").watch(first, test="base")
`,
    'now.sls': '#!pydsl\ns = state("a")\ns.test.nop()\ns()\n',
  });
  expect(await chunksOf(minion, 'web')).toMatchObject([
    { name: 'base' },
    { name: '_slsmod_lib' },
    { name: 'first', __sls__: 'web' },
    { name: 'true', cwd: '/', require: [{ test: 'first' }] },
    { name: '_slsmod_web' },
  ]);
  expect((await minion.call('state.show_sls', 'web')).__extend__[0].base.test).toContainEqual({ port: 1 });
  expect((await chunksOf(minion, 'now'))[0]).toContain("The state 'a' cannot be run while its file is rendered");
});

test('stateconf renames, chains, and takes settings from the file that extends it', async () => {
  const minion = await syncedMinion({
    'web/conf.sls': `#!stateconf -os yaml . jinja
.settings: {stateconf.set: [port: 80]}
# --- end of state config ---
.file: {test.nop: [port: {{ settings.port }}, folder: {{ sls_dir }}]}
`,
    'web/site.sls': '#!stateconf -G\ninclude: [.conf]\nextend: {".conf::settings": {stateconf.set: [port: 81]}}\n',
    'backwards.sls': '#!stateconf -o\n.a: {test.nop: [require: [test: .b]]}\n.b: test.nop\n',
    'misused.sls': '#!stateconf yaml\n',
  });
  expect(await chunksOf(minion, 'web.site')).toMatchObject([
    { __id__: 'web.conf::settings' },
    { __id__: 'web.conf::file', name: 'file', port: 81, folder: 'web', require: [{ stateconf: 'web.conf::settings' }] },
    { __id__: 'web.conf::start' },
    { __id__: 'web.conf::goal' },
  ]);
  expect((await chunksOf(minion, 'backwards'))[0]).toContain("can't require a state(.b:test) defined after it");
  expect((await chunksOf(minion, 'misused'))[0]).toContain('Invalid use of stateconf');
});

test('mako includes files of the tree, and names the line of a fault', { tags: 'python3-mako' }, async () => {
  const minion = await syncedMinion({
    'web/init.sls':
      '#!mako|yaml\n<%namespace file="lib.mako" import="nop"/>\n${nop(slspath)}\n<%include file="/b.mako"/>',
    'web/lib.mako': '<%def name="nop(name)">${name}: test.nop</%def>',
    'b.mako': '${salt.test.echo("b")}: test.nop\n',
    'broken.sls': '#!mako|yaml\n\n${1 / 0}\n',
    'outside.sls': '#!mako|yaml\n<%include file="salt://../etc/minion"/>\n',
  });
  expect(await chunksOf(minion, 'web')).toMatchObject([{ name: 'web' }, { name: 'b' }]);
  expect((await chunksOf(minion, 'broken'))[0]).toContain('broken.sls:3: ZeroDivisionError');
  expect((await chunksOf(minion, 'outside'))[0]).toContain('There is no template');
});

test("a caller's text adds no state through mako or stateconf", { tags: 'python3-mako' }, async () => {
  const minion = await syncedMinion({
    'plain.sls': '#!mako|yaml\n${pillar["name"]}: test.nop\n',
    'changed.sls': '#!mako|yaml\n${pillar["name"].upper().lower() + "x"}: test.nop\n',
    'conf.sls': '#!stateconf\n{{ pillar.name }}: test.nop\n',
    'quoted.sls': '#!mako|yaml\n<% import json %>\n${json.dumps(pillar["name"])}: test.nop\n',
  });
  const pillar = { name: 'a: test.nop\nb' };
  for (const sls of ['plain', 'changed', 'conf'])
    expect((await chunksOf(minion, sls, { pillar }))[0]).toContain('would not be read as one value');
  expect(await chunksOf(minion, 'quoted', { pillar })).toMatchObject([pillar]);
});

test("a caller's text that one renderer prints is no code for the next", { tags: 'python3-mako' }, async () => {
  const texts = {
    'jinja|mako|yaml': '${6*7}',
    'jinja|jinja|yaml': '{{ 6*7 }}',
    'mako|jinja|yaml': '{{ 6*7 }}',
    'jinja|stateconf': '{{ 6*7 }}',
    'jinja|py': '"+str(6*7)+"',
  };
  const minion = await syncedMinion({});
  for (const [pipe, name] of Object.entries(texts)) {
    const printed = pipe.startsWith('mako') ? '${pillar["name"]}' : '{{ pillar.name }}';
    const body = pipe.endsWith('py') ? `def run(): return {"${printed}": "test.nop"}` : `"${printed}": test.nop`;
    minion.write({ 'salt/a.sls': `#!${pipe}\n${body}\n` });
    expect((await chunksOf(minion, 'a', { pillar: { name } }))[0], pipe).toContain('would run it as code');
    expect((await chunksOf(minion, 'a', { pillar: { name: 'a b-1.c' } }))[0]).toMatchObject({ name: 'a b-1.c' });
  }
});

test.each(['text', 'gpg'])("a caller's text adds no state behind the renderer %s", async (between) => {
  const minion = await syncedMinion({ 'a.sls': `#!jinja|${between}|yaml\n{{ pillar.name }}: test.nop\n` });
  const [said] = await chunksOf(minion, 'a', { pillar: { name: 'a: test.nop\nb' } });
  expect(said).toContain('would not be read as one value');
});

test('a sealed value passes whole, and its encoded token is refused', { tags: 'python3-mako' }, async () => {
  const minion = await syncedMinion({});
  const { root, call, write } = minion;
  write({
    'pillar/top.sls': "base: {'*': [own]}",
    'pillar/own.sls': `token: ${await call('secret.seal', 'hunter2')}`,
    'salt/objects.sls': `#!pyobjects\nFile.managed("${root}/a", contents=pillar("token"))
File.managed("${root}/b", source="salt://b.mako", template="mako")`,
    'salt/b.mako': '${pillar["token"]}\n',
    'salt/encoded.sls': '#!mako|yaml\n${pillar["token"].encode().hex()}: test.nop\n',
  });
  await call('state.apply', 'objects');
  expect(['a', 'b'].map((name) => readFileSync(join(root, name), 'utf8'))).toEqual(['hunter2\n', 'hunter2\n']);
  expect((await chunksOf(minion, 'encoded'))[0]).toContain('has encoded the token');
});

test.each([
  ['pyobjects', 'py'],
  ['pydsl', 'pydsl'],
  ['mako|yaml', 'py'],
  ['stateconf yaml . mako', 'mako'],
])('#!%s is forbidden with %s', async (pipe, name) => {
  const minion = await syncedMinion({ 'a.sls': `#!${pipe}\n` }, { renderer_blacklist: [name] });
  expect((await chunksOf(minion, 'a'))[0]).toContain(`'${name}' is disallowed`);
});
