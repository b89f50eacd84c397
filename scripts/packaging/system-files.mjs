// Lays out what the .deb and the .rpm have outside /opt/saltern. No name is one that Salt's packages use.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { manPage } from './man-page.mjs';
import { PACKAGE_ROOT } from './product.mjs';
import { outputOf, write } from './tools.mjs';

const COPYRIGHT = `Saltern is under the Apache License 2.0: ${PACKAGE_ROOT}/LICENSE.
${PACKAGE_ROOT}/CONTENTS.txt lists each part of the package with its licence. Their texts are in
${PACKAGE_ROOT}/node/LICENSE, ${PACKAGE_ROOT}/dist/THIRD-PARTY-NOTICES.txt and ${PACKAGE_ROOT}/node_modules.
`;

async function manPages(saltern, { version, time, manifest }) {
  const help = await saltern('--help');
  const commands = [...help.matchAll(/^ {2}(\S+) +(.*)/gm)];
  const pages = [
    { name: 'saltern', summary: manifest.description, help, seeAlso: commands.map(([, name]) => `saltern-${name}`) },
  ];
  for (const [, name, summary] of commands)
    pages.push({ name: `saltern-${name}`, summary, help: await saltern(name, '--help'), seeAlso: ['saltern'] });
  return pages.map((page) => [`usr/share/man/man1/${page.name}.1.gz`, gzipSync(manPage({ ...page, version, time }))]);
}

export async function stageSystemFiles(job) {
  const launcher = join(job.root, 'dist/bin/saltern');
  // Under any option of Node's, a command leaves no code cache.
  const saltern = (...args) => outputOf(process.execPath, ['--no-warnings', launcher, ...args], { env: {} });
  const completion = (shell) => saltern('completion', shell, 'saltern');
  const files = [
    ['etc/logrotate.d/saltern', readFileSync(join(import.meta.dirname, 'logrotate.conf'))],
    ['usr/share/doc/saltern/copyright', COPYRIGHT],
    ['usr/share/bash-completion/completions/saltern', await completion('bash')],
    ['usr/share/zsh/vendor-completions/_saltern', `#compdef saltern\n${await completion('zsh')}_saltern "$@"\n`],
    ['usr/share/fish/vendor_completions.d/saltern.fish', await completion('fish')],
    ...(await manPages(saltern, job)),
  ];
  const packaged = ['node/bin/node', 'dist/bin/saltern'].flatMap((path) => ['--packaged', `${PACKAGE_ROOT}/${path}`]);
  for (const role of ['master', 'minion', 'api'])
    files.push([
      `usr/lib/systemd/system/saltern-${role}.service`,
      await saltern('service', 'print', role, ...packaged),
    ]);
  for (const [path, content] of files) write(join(job.stage, path), content);
  mkdirSync(join(job.stage, 'usr/bin'));
  symlinkSync(`${PACKAGE_ROOT}/bin/saltern`, join(job.stage, 'usr/bin/saltern'));
}
