import {
  arg,
  defineFunction,
  isFile,
  linesOf,
  operand,
  perform,
  queryOrFail,
  type ReadContext,
  readSource,
  step,
  textOrNothing,
} from '@saltern/kit';
import { decodeText, type LooseRecord, str, UserError } from '@saltern/values';
import * as z from 'zod';
import { hasId, keyringContent, keysIn } from '../../pkgrepo/keyring.ts';
import { commaList, saltenvArg } from '../arguments.ts';
import { requireManager } from '../choose.ts';
import { refreshLists } from '../refresh.ts';
import { pathsIn } from '../stamps.ts';
import { database, stanzasOf } from './dpkg.ts';

const SELECTIONS = ['install', 'hold', 'deinstall', 'purge'];

const keyringArgs = {
  aptkey: arg.flag.default(true).describe('False looks in `keydir`, not among the keys that are trusted for all.'),
  keydir: textOrNothing.describe('A folder of keyrings, if not /etc/apt/keyrings.'),
};

async function keyrings(
  context: ReadContext,
  { aptkey, keydir }: { aptkey: boolean; keydir?: string },
): Promise<string[]> {
  await requireManager(context, 'apt');
  const { files } = context.host;
  const paths =
    aptkey && !keydir
      ? ['/etc/apt/trusted.gpg', ...pathsIn(files, '/etc/apt/trusted.gpg.d')]
      : pathsIn(files, keydir ?? '/etc/apt/keyrings');
  return paths.filter((path) => isFile(files, path) && keysIn(files.read(path)).length > 0);
}

/** gpg's `--with-colons`. */
function parseKeys(output: string): [string, LooseRecord][] {
  return output
    .split(/^(?=pub:)/m)
    .filter((block) => block.startsWith('pub:'))
    .map((block) => {
      const row = (type: string): string[] => new RegExp(`^${type}:.*`, 'm').exec(block)?.[0].split(':') ?? [];
      const [pub, uid] = [row('pub'), row('uid')];
      const number = (at: number): number | null => (pub[at] ? Number(pub[at]) : null);
      const dates = { date_creation: number(5), date_expiration: number(6) };
      const names = { keyid: pub[4], fingerprint: row('fpr')[9], uid: uid[9], uid_hash: uid[7] };
      return [
        pub[4] as string,
        { algorithm: number(3), bits: number(2), capability: pub[11], validity: pub[1], ...dates, ...names },
      ];
    });
}

export const functions = {
  show: defineFunction({
    doc: 'apt: returns the fields of each version of these packages.',
    args: z.object({
      names: arg.list(arg.text).describe('The names of packages.'),
      refresh: arg.flag.default(false).describe('Refresh the package lists first.'),
      filter: commaList.describe('Only these fields.'),
    }),
    rest: 'names',
    async run({ names, refresh, filter = [] }, context) {
      await requireManager(context, 'apt');
      await refreshLists(context, { refresh });
      if (names.length === 0) return {};
      const { stdout } = await context.host.commands.query(['apt-cache', 'show', ...names.map(operand)]);
      const isShown = ([key]: [string, unknown]): boolean =>
        filter.length === 0 || filter.some((one) => one.toLowerCase() === key.toLowerCase());
      const packages = new Map<string, LooseRecord>();
      for (const stanza of stanzasOf(stdout)) {
        const { Package, Version, ...fields } = Object.fromEntries(
          Array.from(stanza.matchAll(/^(\S+): *(.*)$/gm), ([, key, value]) => [key, value]),
        );
        packages.set(Package, {
          ...packages.get(Package),
          [Version]: Object.fromEntries(Object.entries(fields).filter(isShown)) as LooseRecord,
        });
      }
      return Object.fromEntries(packages);
    },
  }),
  set_selections: defineFunction({
    doc: "apt: sets dpkg's selections, and returns those that changed.",
    args: z.object({
      path: textOrNothing.describe('A file in the form of `dpkg --get-selections`.'),
      selection: arg.mapping.optional().describe('Lists of packages under `install`, `hold`, `deinstall` and `purge`.'),
      clear: arg.flag.default(false).describe('First select all that is not essential for removal.'),
      saltenv: saltenvArg,
    }),
    async run({ path, selection, clear, saltenv }, context) {
      await requireManager(context, 'apt');
      if (path && selection)
        throw new UserError("The 'selection' and 'path' arguments to pkg.set_selections are mutually exclusive");
      const text = path ? decodeText(await readSource(context.derive({ saltenv }), { source: path }, path), path) : '';
      const rows = [
        ...linesOf(text)
          .filter((line) => !/^\s*(#|$)/.test(line))
          .map((line) => line.trim().split(/\s+/)),
        ...[...(selection ?? [])].flatMap(([state, names]) => [names].flat().map((name) => [str(name), str(state)])),
      ];
      const bad = rows.find(
        ([name = '', state = '', more]) => !/^\S+$/.test(name) || !SELECTIONS.includes(state) || more,
      );
      if (bad) throw new UserError(`Invalid state(s): ${bad.join(' ')}`);
      if (rows.length === 0) return {};
      const before = new Map((await database(context)).entries.map((entry) => [entry.name, entry.selection]));
      const stdin = rows.map((row) => `${row.join(' ')}\n`).join('');
      await perform(context, [
        clear && step.run(['dpkg', '--clear-selections']),
        step.run(['dpkg', '--set-selections'], { stdin }),
      ]);
      const changed = (await database(context)).entries.filter(({ name, selection: now }) => before.get(name) !== now);
      return Object.fromEntries(
        changed.map(({ name, selection: now }) => [name, { old: before.get(name) ?? null, new: now }]),
      );
    },
  }),
  get_repo_keys: defineFunction({
    doc: "apt: returns the repositories' signing keys by their ids. It needs gpg.",
    args: z.object(keyringArgs),
    async run(args, context) {
      const paths = await keyrings(context, args);
      const argv = [
        'gpg',
        '--batch',
        '--no-options',
        '--no-keyring',
        '--trust-model=always',
        '--with-colons',
        '--show-keys',
        '--',
        ...paths,
      ];
      return paths.length > 0 ? Object.fromEntries(parseKeys(await queryOrFail(context.host.commands, argv))) : {};
    },
  }),
  del_repo_key: defineFunction({
    doc: 'apt: takes a key out of the keyrings that have it, and returns its id, or False if none has.',
    args: z.object({
      name: arg.ignored(),
      ...keyringArgs,
      keyid: arg.text.describe('The id or fingerprint of the key.'),
      keyid_ppa: arg.unsupported('give the `keyid`', false),
    }),
    async run(args, context) {
      const id = /^(?:0X)?([\dA-F]{8,64})$/.exec(args.keyid.toUpperCase())?.[1];
      if (id === undefined) throw new UserError(`'${args.keyid}' is not the id or fingerprint of a key`);
      const steps = (await keyrings(context, args)).flatMap((path) => {
        const keys = keysIn(context.host.files.read(path));
        const kept = keys.filter((key) => !hasId(key, id));
        if (kept.length === keys.length) return [];
        return kept.length > 0 ? step.write(path, keyringContent(kept, path)) : step.remove(path);
      });
      await perform(context, steps);
      return steps.length > 0 && args.keyid;
    },
  }),
};
