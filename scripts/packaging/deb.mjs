import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { systemNeeds } from './needs.mjs';
import { ARCHITECTURES, filesUnder, outputOf, Refusal, setTimes, write } from './tools.mjs';

const SCRIPTS = {
  postinst: `case $1 in
  configure) prepare_host; make_caches; link_logs; reload_units; [ -z "$2" ] || restart_units ;;
  triggered) link_logs ;;
esac`,
  prerm: '[ "$1" != remove ] || { stop_units; remove_caches; }',
  postrm: 'case $1 in remove | purge) clean_up ;; esac',
};

/** The first GCC whose libstdc++ has each version of its symbols, from its manual's "ABI Policy and Guidelines". */
const GCC_RELEASES = {
  GLIBCXX: {
    21: 5.1,
    22: 6.1,
    23: 7.1,
    24: 7.2,
    25: 8.1,
    26: 9.1,
    27: 9.2,
    28: 9.3,
    29: 11.1,
    30: 12.1,
    31: 13.1,
    32: 13.2,
    33: 14.1,
    34: 15.1,
  },
  CXXABI: { 9: 5.1, 10: 6.1, 11: 7.1, 12: 9.1, 13: 11.1, 14: 13.1, 15: 14.1 },
};

function gccOf(symbols) {
  const [, family, number] = /^(GLIBCXX|CXXABI)_\d\.\d\.(\d+)$/.exec(symbols) ?? [];
  if (!family || Number(number) < Number(Object.keys(GCC_RELEASES[family])[0])) return 4.1;
  if (!GCC_RELEASES[family][number])
    throw new Refusal(`Add the GCC that brought ${symbols} to ${import.meta.filename}`);
  return GCC_RELEASES[family][number];
}

function dependsOf(needs) {
  const of = (library) => needs.filter((need) => need.library.startsWith(library)).map(({ symbols }) => symbols);
  const newest = (pattern) => needs.map(({ symbols }) => pattern.exec(symbols)?.[1]).findLast(Boolean);
  return [
    `libc6 (>= ${newest(/^GLIBC_([\d.]+)$/)})`,
    of('libgcc_s').length > 0 && `libgcc-s1 (>= ${newest(/^GCC_([\d.]+)$/)}) | libgcc1`,
    of('libstdc++').length > 0 && `libstdc++6 (>= ${Math.max(...of('libstdc++').map(gccOf))})`,
    'passwd',
  ].filter(Boolean);
}

export async function buildDeb({ stage, root, scratch, manifest, packageVersion, architecture, isQuick, time }) {
  const files = filesUnder(stage);
  const kibibytes = files.reduce((sum, path) => sum + Math.ceil(statSync(join(stage, path)).size / 1024), 0);
  const control = {
    Package: 'saltern',
    Version: packageVersion,
    Architecture: ARCHITECTURES[architecture].deb,
    Maintainer: 'Saltern <saltern@localhost>',
    'Installed-Size': kibibytes,
    Depends: dependsOf(await systemNeeds(root)).join(', '),
    Recommends: 'logrotate',
    Suggests: 'acl, git, openssh-client, python3',
    Section: 'admin',
    Priority: 'optional',
    Description: `Configuration management and remote execution\n ${manifest.description}.`,
  };
  const md5Of = (path) =>
    createHash('md5')
      .update(readFileSync(join(stage, path)))
      .digest('hex');
  const lists = {
    control: Object.entries(control).map(([field, value]) => `${field}: ${value}`),
    conffiles: files.filter((path) => path.startsWith('etc/')).map((path) => `/${path}`),
    md5sums: files.filter((path) => !path.startsWith('etc/')).map((path) => `${md5Of(path)}  ${path}`),
    triggers: ['interest-noawait /etc/logrotate.d'],
  };
  const tree = join(scratch, 'deb');
  await outputOf('cp', ['-a', stage, tree]);
  for (const [name, lines] of Object.entries(lists)) write(join(tree, 'DEBIAN', name), `${lines.join('\n')}\n`);
  const hooks = readFileSync(join(import.meta.dirname, 'hooks.sh'), 'utf8');
  for (const [name, call] of Object.entries(SCRIPTS))
    write(join(tree, 'DEBIAN', name), `#!/bin/sh\n${hooks}\n${call}\n`, 0o755);
  setTimes(tree, time);
  const path = join(scratch, `saltern_${packageVersion}_${control.Architecture}.deb`);
  const compression = isQuick ? ['-Zzstd', '-z1'] : ['-Zxz', '-z6'];
  await outputOf('dpkg-deb', ['--root-owner-group', ...compression, '--build', tree, path]);
  return path;
}
