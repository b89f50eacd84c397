// Times `saltern impact` on a generated tree: node scripts/benchmarks/impact.mjs [MINIONS]
// Each minion has 200 states from 20 formulas, with 40 templated files. The edit reaches every minion.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const MINIONS = Number(process.argv[2] ?? 1000);
const SALTERN = resolve(import.meta.dirname, '../../dist/bin/saltern');
const home = mkdtempSync(join(tmpdir(), 'saltern-bench-'));
const repo = join(home, 'srv');

const range = (length) => Array.from({ length }, (_, index) => index);
const formulas = range(20).map((index) => `app${index}`);

function write(path, text) {
  mkdirSync(dirname(join(repo, path)), { recursive: true });
  writeFileSync(join(repo, path), text);
}

const mapOf = (name) => `{% set app = salt['grains.filter_by']({
  'Debian': {'package': '${name}', 'folder': '/etc/${name}'},
  'RedHat': {'package': '${name}-server', 'folder': '/opt/${name}'},
}, merge=salt['pillar.get']('${name}', {})) %}
`;

const statesOf = (name) => `{% from '${name}/map.jinja' import app with context %}
${name}-package:
  pkg.installed:
    - name: {{ app.package }}
{% for user in app.users %}
${name}-user-{{ user }}:
  user.present:
    - name: {{ user }}
    - home: /home/{{ user }}
{% endfor %}
{% for part in ['main', 'site'] %}
${name}-{{ part }}-folder:
  file.directory:
    - name: {{ app.folder }}/{{ part }}
    - require:
      - pkg: ${name}-package
${name}-{{ part }}:
  file.managed:
    - name: {{ app.folder }}/{{ part }}.conf
    - source: salt://${name}/app.conf
    - template: jinja
    - mode: '0640'
    - context:
        port: {{ app.port }}
{% endfor %}
${name}-notice:
  file.managed:
    - name: {{ app.folder }}/notice
    - source: salt://${name}/notice
${name}-service:
  service.running:
    - name: ${name}
    - enable: True
    - watch:
      - file: ${name}-main
`;

const templateOf = (name) => `host {{ grains.id }}
port {{ port }}
password {{ pillar.${name}.password }}
{% for user in pillar.${name}.users %}allow {{ user }}
{% endfor %}${range(20)
  .map((index) => `option${index} on\n`)
  .join('')}`;

const pillarOf = (name, index) => `${name}:
  port: ${8000 + index}
  password: secret-{{ grains.id }}-${index}
  users: [${name}-a, ${name}-b, ${name}-c]
`;

try {
  write('salt/top.sls', `base:\n  'G@kernel:Linux': [${formulas}]\n`);
  write('pillar/top.sls', `base:\n  '*': [${range(5).map((part) => `part${part}`)}]\n`);
  for (const name of formulas) {
    write(`salt/${name}/map.jinja`, mapOf(name));
    write(`salt/${name}/init.sls`, statesOf(name));
    write(`salt/${name}/app.conf`, templateOf(name));
    write(`salt/${name}/notice`, 'Managed by Saltern\n');
  }
  for (const part of range(5))
    write(
      `pillar/part${part}.sls`,
      formulas
        .map(pillarOf)
        .filter((_, index) => index % 5 === part)
        .join(''),
    );
  const grainsOf = (index) => ({ id: `node${index}`, kernel: 'Linux', os_family: index % 4 ? 'Debian' : 'RedHat' });
  write(
    '../grains.json',
    JSON.stringify(Object.fromEntries(range(MINIONS).map((index) => [`node${index}`, grainsOf(index)]))),
  );
  write('../master', `file_roots: {base: [${repo}/salt]}\npillar_roots: {base: [${repo}/pillar]}\n`);
  for (const words of ['init -q', 'add .', '-c user.name=bench -c user.email=bench@example.test commit -qm first'])
    execFileSync('git', words.split(' '), { cwd: repo });
  appendFileSync(join(repo, 'salt/app3/app.conf'), 'key {{ pillar.app3.password | sha256 }}\n');

  const command = [
    SALTERN,
    'impact',
    '-c',
    home,
    '--repo',
    repo,
    '--from',
    'HEAD',
    '--grains',
    join(home, 'grains.json'),
  ];
  const timed = 'TIMEFORMAT="%R s, and of the processor %U s + %S s"; time "$@" --out json';
  const { status, stdout, stderr } = spawnSync('bash', ['-c', timed, 'bash', ...command], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  const sizes = status === 0 ? JSON.parse(stdout).groups.map(({ minions }) => minions.length) : [];
  if (sizes.reduce((sum, size) => sum + size, 0) !== MINIONS)
    throw new Error(`Not all changed:\n${stderr}${stdout.slice(0, 2000)}`);
  console.log(`${MINIONS} minions of 200 states, in groups of ${sizes.join(' and ')}: ${stderr.trim()}`);
} finally {
  rmSync(home, { recursive: true });
}
