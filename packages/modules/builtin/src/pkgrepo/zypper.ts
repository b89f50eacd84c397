import { type ReadContext, step } from '@saltern/kit';
import { isTruthy, type Loose, type LooseRecord, type Value } from '@saltern/values';
import { openDnfRepos } from './dnf.ts';
import { isEnabled, type RepoProvider, type RepoRequest, ZYPPER_FOLDER } from './provider.ts';

const ALIAS = /^\w[^[\]\r\n]*$/;

/** Salt's names for the options that zypper's files call otherwise. */
const OPTION_NAMES = new Map<Value, Value>([
  ['url', 'baseurl'],
  ['cache', 'keeppackages'],
]);

function inZyppersWords(request: RepoRequest): RepoRequest {
  const options = new Map(Array.from(request.options, ([key, value]) => [OPTION_NAMES.get(key) ?? key, value]));
  options.delete('gpgautoimport');
  if (request.refresh !== undefined) options.set('autorefresh', request.refresh);
  return { ...request, options };
}

function recordOf(alias: string, { file: _file, ...options }: LooseRecord): LooseRecord {
  const shown = (key: string, value: Loose | undefined): Loose | undefined =>
    key !== 'priority' && (value === '0' || value === '1') ? value === '1' : value === 'NONE' ? null : value;
  return { ...Object.fromEntries(Object.entries(options).map(([key, value]) => [key, shown(key, value)])), alias };
}

/** zypper's files have the form of dnf's. */
export function openZypperRepos(context: ReadContext): RepoProvider {
  const files = openDnfRepos(context, [ZYPPER_FOLDER], ALIAS);
  return {
    ...files,
    list: () =>
      Object.fromEntries(
        Object.entries(files.list()).map(([alias, one]) => [alias, recordOf(alias, one as LooseRecord)]),
      ),
    describe(alias) {
      const found = files.describe(alias);
      return found && recordOf(alias, found);
    },
    async planPresent(request) {
      const edit = await files.planPresent(inZyppersWords(request));
      if (!isTruthy(request.options.get('gpgautoimport')) || !isEnabled(request)) return edit;
      // Without its cache, an earlier attempt to get the key has failed.
      const cache = `/var/cache/zypp/solv/${request.name.replaceAll('/', '_')}/solv`;
      if (edit.changes === undefined && context.host.files.status(cache)) return edit;
      const env = { ZYPP_LOCK_TIMEOUT: String(context.settings.pkg_lock_timeout) };
      const argv = ['zypper', '--non-interactive', '--gpg-auto-import-keys', 'refresh', '--', request.name];
      return { ...edit, last: step.run(argv, { env, failure: `The key of '${request.name}' could not be imported` }) };
    },
  };
}
