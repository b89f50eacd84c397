// Runs typical commands in a scratch folder, then saves the code that V8 compiled for them: warm-up.mjs CACHE
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import start from '../../dist/app/start.cjs';

const cache = process.argv[2];
const root = mkdtempSync(join(tmpdir(), 'saltern-warm-up-'));

const FILES = {
  minion: `id: warm\nroot_dir: ${root}\nenable_fqdns_grains: false\nfile_roots:\n  base: [${root}/salt]\npillar_roots:\n  base: [${root}/pillar]\n`,
  master: `root_dir: ${root}\n`,
  'minion.d/classes.conf': `ext_pillar:\n  - saltclass:\n    - path: ${root}/saltclass\n`,
  'saltclass/nodes/warm.yml': 'classes: [web]\npillars:\n  domain: example.com\n',
  'saltclass/classes/web.yml': 'pillars:\n  url: https://${domain}/{{ 1 + 1 }}\n  tags: [web]\n',
  'pillar/top.sls': "base:\n  '*':\n    - app\n",
  'pillar/app.sls': 'app:\n  port: 80\n  users: [ann, bob]\n  host: "{{ grains.id }}"\n',
  'salt/top.sls': "base:\n  'G@kernel:* and w*':\n    - app\n",
  'salt/map.jinja':
    "{% set app = salt['grains.filter_by']({'default': {'port': 1}}, merge=salt['pillar.get']('app', {})) %}",
  'salt/app.conf': "port = {{ port | int }}\n{% if port > 1 %}host = {{ grains['id'] | upper }}{% endif %}\n",
  'salt/app.sls': `{% from 'map.jinja' import app with context %}
${root}/out:
  file.directory:
    - mode: 0755
{% for user in app.users %}
conf-{{ loop.index }}:
  file.managed:
    - name: ${root}/out/{{ user ~ '.conf' }}
    - source: salt://app.conf
    - template: jinja
    - context: {{ {'port': app.port} | json }}
    - require:
      - file: ${root}/out
note-{{ user }}:
  file.managed:
    - name: ${root}/out/{{ user }}
    - contents: |
        {{ user }}
done-{{ user }}:
  test.succeed_without_changes:
    - onchanges:
      - file: note-{{ user }}
{% endfor %}
${root}/out/current:
  file.symlink:
    - target: ${root}/out/ann
quiet: test.nop
never:
  cmd.run:
    - name: 'true'
    - onchanges: [quiet]
`,
};

// The operator's commands find no master here, but by then they have run most of their code.
const COMMANDS = {
  function: [
    ['salt-call', '--local', 'test.ping'],
    ['salt-call', '--local', '--out=json', 'grains.get', 'os'],
  ],
  state: [
    ['salt-call', '--local', 'test.ping'],
    ['salt-call', '--local', 'state.apply'],
    ['salt-call', '--local', '--out=json', 'state.apply'],
  ],
  operator: [['salt', '--out=json', '*', 'test.ping']],
};

try {
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const { script, main } = start.load(cache);
  for (const [command, ...argv] of COMMANDS[cache]) await main(command, ['-c', root, ...argv]);
  // V8 trusts a cache's length, so half of one must never be seen.
  writeFileSync(`${start.cachePath(cache)}.new`, script.createCachedData());
  renameSync(`${start.cachePath(cache)}.new`, start.cachePath(cache));
} finally {
  rmSync(root, { recursive: true, force: true });
}
process.exit(0);
