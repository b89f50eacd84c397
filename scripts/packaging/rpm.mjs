import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemNeeds } from './needs.mjs';
import { PACKAGE_ROOT } from './product.mjs';
import { ARCHITECTURES, outputOf, write } from './tools.mjs';

/** `$1` is the number of versions that will be installed afterwards. The old one's files are gone only by `posttrans`. */
const SCRIPTS = {
  post: 'prepare_host; make_caches; link_logs',
  posttrans: 'reload_units; restart_units',
  preun: '[ "$1" != 0 ] || { stop_units; remove_caches; }',
  postun: '[ "$1" != 0 ] || clean_up',
  'transfiletriggerin -- /etc/logrotate.d': 'cat >/dev/null; link_logs',
  'transfiletriggerpostun -- /etc/logrotate.d': '[ ! -d "$root/bin" ] || link_logs',
};

function specOf({ manifest, packageVersion }, needs) {
  const hooks = readFileSync(join(import.meta.dirname, 'hooks.sh'), 'utf8');
  const scripts = Object.entries(SCRIPTS).map(
    ([name, call]) => `%${name}\n${`${hooks}\n${call}`.replaceAll('%', '%%')}\n`,
  );
  return `Name: saltern
Version: ${packageVersion}
Release: 1
Summary: Configuration management and remote execution
License: ${manifest.license}
AutoReqProv: no
${needs.map(({ library, symbols }) => `Requires: ${library}(${symbols})(64bit)`).join('\n')}
Requires(post): /usr/sbin/useradd, coreutils, grep
Recommends: logrotate

%description
${manifest.description}.

%install
cp -a "$STAGE"/. "%{buildroot}"
mv "%{buildroot}"/usr/share/zsh/vendor-completions "%{buildroot}"/usr/share/zsh/site-functions

%files
%defattr(-,root,root,-)
${PACKAGE_ROOT}
%config(noreplace) /etc/logrotate.d/saltern
/usr/bin/saltern
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/*
/usr/share/zsh/site-functions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/doc/saltern
/usr/share/man/man1/*

${scripts.join('\n')}`;
}

export async function buildRpm(job) {
  const { stage, root, scratch, packageVersion, architecture, isQuick } = job;
  const { rpm: machine } = ARCHITECTURES[architecture];
  const top = join(scratch, 'rpm');
  write(join(top, 'saltern.spec'), specOf(job, await systemNeeds(root)));
  const macros = {
    _topdir: top,
    _tmppath: top,
    _binary_payload: isQuick ? 'w1.zstdio' : 'w6.xzdio',
    _buildhost: 'localhost',
    use_source_date_epoch_as_buildtime: 1,
    clamp_mtime_to_source_date_epoch: 1,
    // The files are packed as they are.
    _build_id_links: 'none',
    debug_package: '%{nil}',
    __spec_install_post: '%{nil}',
  };
  const defines = Object.entries(macros).flatMap(([name, value]) => ['--define', `${name} ${value}`]);
  await outputOf(
    'rpmbuild',
    ['-bb', '--nodeps', '--target', `${machine}-linux`, ...defines, join(top, 'saltern.spec')],
    {
      env: { ...process.env, STAGE: stage, HOME: top },
    },
  );
  return join(top, `RPMS/${machine}/saltern-${packageVersion}-1.${machine}.rpm`);
}
