#!/usr/bin/env node
// Runs conformance cases against a folder of Salt-named commands. See README.md.
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const HERE = dirname(fileURLToPath(import.meta.url));
const STEP_END = '\u001e--step--';
const SLOWEST_SHOWN = 10;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    bin: { type: 'string', default: 'dist/bin' },
    jobs: { type: 'string', default: '2' },
    timeout: { type: 'string', default: '600' },
    record: { type: 'boolean', default: false },
    quiet: { type: 'boolean', default: false },
  },
});

function findCases(path) {
  if (!statSync(path).isDirectory()) return path.endsWith('.case') ? [path] : [];
  return readdirSync(path)
    .sort()
    .flatMap((name) => findCases(join(path, name)));
}

function parseCase(text) {
  const [transcript, ...sections] = text.split(/^-- (\/.*) --\n/m);
  const files = [];
  for (let i = 0; i < sections.length; i += 2) files.push({ path: sections[i], text: sections[i + 1] });
  const header = [];
  const steps = [];
  for (const line of transcript.trimEnd().split('\n')) {
    const step = steps.at(-1);
    if (line.startsWith('$ ')) steps.push({ command: line.slice(2), want: [] });
    else if (!step) header.push(line);
    else if (line.startsWith('> ') && step.want.length === 0) step.command += `\n${line.slice(2)}`;
    else step.want.push(line.trimEnd());
  }
  for (const step of steps) while (step.want.at(-1) === '') step.want.pop();
  return { header, steps, files, specified: header.includes('Expected: specified') };
}

function formatCase({ header, steps, files }) {
  const transcript = steps.flatMap(({ command, want }) => [`$ ${command.replaceAll('\n', '\n> ')}`, ...want, '']);
  return `${[...header, ...transcript].join('\n')}\n${files.map(({ path, text }) => `-- ${path} --\n${text}`).join('')}`;
}

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function scriptFor({ steps, files }) {
  return [
    'rm -rf /etc/salt /srv/salt /srv/pillar /srv/saltclass /var/cache/salt; cd /root',
    ...files.map(({ path, text }) => `mkdir -p ${quote(dirname(path))}; printf %s ${quote(text)} >${quote(path)}`),
    readFileSync(join(HERE, 'prelude.sh'), 'utf8'),
    ...steps.map(({ command }) => `{ ${command}\n} </dev/null; printf '\\n${STEP_END}%s\\n' $?`),
  ].join('\n');
}

function execute(testCase, bin) {
  const nodeDir = dirname(process.execPath);
  const bootsSystemd = testCase.header.includes('Host: systemd');
  const host = spawn(join(HERE, bootsSystemd ? 'systemd-host' : 'throwaway-host'), ['bash', '-s'], {
    timeout: Number(options.timeout) * 1000,
    // systemd-host must remove its cgroup.
    killSignal: bootsSystemd ? 'SIGTERM' : 'SIGKILL',
    env: {
      PATH: `${bin}:${nodeDir}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`,
      VISIBLE: [bin, nodeDir].join(':'),
      HOME: '/root',
      LANG: 'C.UTF-8',
      TZ: 'UTC',
    },
  });
  const stdout = [];
  const stderr = [];
  host.stdout.on('data', (chunk) => stdout.push(chunk));
  host.stderr.on('data', (chunk) => stderr.push(chunk));
  host.stdin.on('error', () => {}); // a host that died early shows as unfinished steps
  host.stdin.end(scriptFor(testCase));
  return new Promise((resolve) =>
    host.on('close', () => {
      const parts = Buffer.concat(stdout)
        .toString()
        .split(new RegExp(`\n${STEP_END}(\\d+)\n`));
      const outputs = [];
      for (let i = 0; i + 1 < parts.length; i += 2) {
        const text = parts[i].trimEnd();
        const lines = text === '' ? [] : text.split('\n').map((line) => line.trimEnd());
        outputs.push(parts[i + 1] === '0' ? lines : [...lines, `[${parts[i + 1]}]`]);
      }
      resolve({ outputs, stderr: Buffer.concat(stderr).toString() });
    }),
  );
}

/** `...` inside a line stands for any text; a line of only `...` for any lines but the exit status. */
function matches(want, got) {
  const status = (lines) => (/^\[\d+\]$/.test(lines.at(-1) ?? '') ? lines.at(-1) : '');
  const literal = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  const pattern = want.map((line) =>
    line === '...' ? '(?:.*\n)*?' : `${line.split('...').map(literal).join('.*')}\n`,
  );
  return (
    status(want) === status(got) && new RegExp(`^${pattern.join('')}$`).test(got.map((line) => `${line}\n`).join(''))
  );
}

function describeMismatch({ command, want }, got) {
  if (!got) return `  $ ${command}\n  (did not finish)`;
  const missing = want.filter((line) => line !== '...' && !got.some((other) => matches([line], [other])));
  const extra = got.filter((line) => !want.some((other) => other !== '...' && matches([other], [line])));
  const [minus, plus] = missing.length + extra.length > 0 ? [missing, extra] : [want, got];
  const show = (sign, lines) => lines.slice(0, 40).map((line) => `  ${sign} ${line}`);
  return [`  $ ${command}`, ...show('-', minus), ...show('+', plus)].join('\n');
}

async function runCase(path, bin) {
  const testCase = parseCase(readFileSync(path, 'utf8'));
  const { outputs, stderr } = await execute(testCase, bin);
  const wrong = testCase.steps.flatMap((step, i) =>
    outputs[i] && matches(step.want, outputs[i]) ? [] : [[step, outputs[i]]],
  );
  const name = relative(process.cwd(), path);
  if (options.record && !testCase.specified && outputs.length === testCase.steps.length) {
    for (const [step, got] of wrong) step.want = got;
    writeFileSync(path, formatCase(testCase));
    console.log(`recorded ${name} (${wrong.length} steps changed)`);
    return true;
  }
  if (wrong.length === 0 && testCase.steps.length > 0) return true;
  console.log(`FAIL ${name}`);
  if (!options.quiet) {
    console.log(wrong.map(([step, got]) => describeMismatch(step, got)).join('\n'));
    if (stderr)
      console.log(
        stderr
          .trimEnd()
          .split('\n')
          .slice(-8)
          .map((line) => `  ! ${line}`)
          .join('\n'),
      );
  }
  return false;
}

const bin = realpathSync(options.bin);
const queue = (positionals.length > 0 ? positionals : [join(HERE, 'cases')]).flatMap(findCases);
// Those that start servers take longest, so they go first, and the quick ones keep every worker busy to the end.
const isQuick = new Map(queue.map((path) => [path, !/^(Needs|Host):/m.test(readFileSync(path, 'utf8'))]));
queue.sort((one, other) => isQuick.get(one) - isQuick.get(other));
const results = [];
await Promise.all(
  Array.from({ length: Number(options.jobs) }, async () => {
    while (queue.length > 0) {
      const [path, startedAt] = [queue.shift(), performance.now()];
      const hasPassed = await runCase(path, bin);
      results.push({ path, hasPassed, seconds: Math.round((performance.now() - startedAt) / 1000) });
    }
  }),
);
if (results.length > SLOWEST_SHOWN && !options.quiet) {
  const slowest = results.toSorted((one, other) => other.seconds - one.seconds).slice(0, SLOWEST_SHOWN);
  console.log(`Slowest: ${slowest.map(({ path, seconds }) => `${basename(path, '.case')} ${seconds} s`).join(', ')}`);
}
const passed = results.filter(({ hasPassed }) => hasPassed).length;
console.log(`${passed} passed, ${results.length - passed} failed`);
process.exitCode = passed > 0 && passed === results.length ? 0 : 1;
