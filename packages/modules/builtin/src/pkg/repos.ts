import { basename, resolve } from 'node:path';
import { arg, argsInOrder, defineFunction, perform, runOrFail, textOrNothing } from '@saltern/kit';
import { type Loose, UserError } from '@saltern/values';
import * as z from 'zod';
import { asksForKey, installKey, readKeys, trustedKeyring } from '../pkgrepo/apt-keys.ts';
import { planPresent, refreshAfterEdit, reposOf, stepsOf, warningsOf } from '../pkgrepo/edits.ts';
import { keyringContent } from '../pkgrepo/keyring.ts';
import { aptRepoArgs, folderArgs, repoArgs } from '../pkgrepo/provider.ts';
import { saltenvArg } from './arguments.ts';
import { packagesOf } from './choose.ts';

const { name: repo, ...settings } = repoArgs.shape;

export const functions = {
  list_repos: defineFunction({
    doc: 'Returns the repositories: on apt a list for each URL, on dnf and zypper the options of each id.',
    examples: ['salt web1 pkg.list_repos'],
    args: z.object(folderArgs),
    run: async (args, context) => (await reposOf(context, args)).list(),
  }),
  get_repo: defineFunction({
    doc: 'Returns one repository, or an empty mapping.',
    args: z.object({ repo, ...folderArgs }),
    run: async (args, context) => (await reposOf(context, args)).describe(args.repo) ?? {},
  }),
  mod_repo: defineFunction({
    doc: `Adds or changes a repository as \`pkgrepo.managed\` does, and returns it.

A disabled repository stays disabled, unless \`enabled\` says otherwise.`,
    examples: ["salt '*' pkg.mod_repo 'deb https://apt.example.com stable main' enabled=False"],
    args: argsInOrder('repo saltenv aptkey', { repo, saltenv: saltenvArg, ...settings }),
    keywords: 'options',
    async run(args, caller) {
      // On Red Hat, Salt has `basedir` in this position.
      if (args.saltenv?.startsWith('/')) throw new UserError(`Give the folder as basedir=${args.saltenv}`);
      const context = caller.derive({ saltenv: args.saltenv });
      const hasIds = (await packagesOf(context)).kind !== 'apt';
      // To change one option of a repository that is switched off does not switch it on.
      const isOff =
        hasIds && /^(0|false|no|off)$/i.test(String((await reposOf(context, args)).describe(args.repo)?.enabled));
      const enabled = args.enabled ?? (isOff ? args.disabled === false : undefined);
      const request = { ...args, name: args.repo, enabled };
      const edit = await planPresent(context, request);
      for (const warning of warningsOf(edit)) context.log.warn(warning);
      if (edit.key) await installKey(context, edit.key);
      await perform(context, stepsOf(edit));
      await perform(context, [edit.last]);
      await refreshAfterEdit(context, request);
      return { [args.repo]: (await reposOf(context, args)).describe(args.repo) ?? {} };
    },
  }),
  del_repo: defineFunction({
    doc: 'Removes a repository, and says from which files.',
    examples: ["salt '*' pkg.del_repo 'deb https://apt.example.com stable main'"],
    args: z.object({ repo, ...folderArgs }),
    async run(args, context): Promise<Loose> {
      const edit = (await reposOf(context, args)).planAbsent({ name: args.repo });
      if (edit.rewrites.length === 0) throw new UserError(`Repo ${args.repo} doesn't exist`);
      await perform(context, stepsOf(edit));
      if ((await packagesOf(context)).kind === 'zypper')
        return { [args.repo]: true, message: `Repository '${args.repo}' has been removed.` };
      return edit.rewrites.map(({ file }) => `Repo '${args.repo}' has been removed from ${file.path}.`).join('\n');
    },
  }),
  add_repo_key: defineFunction({
    doc: 'Adds a signing key. It is trusted for every repository, unless on apt it goes into a keyring of its own.',
    args: z.object({
      path: aptRepoArgs.key_url,
      text: aptRepoArgs.key_text,
      keyserver: aptRepoArgs.keyserver,
      keyid: aptRepoArgs.keyid,
      saltenv: saltenvArg,
      aptkey: arg.flag.default(true).describe('apt: False puts the key into `keydir`, by the name of its file.'),
      keydir: textOrNothing.describe('apt: the folder of `keyfile`, if not /etc/apt/keyrings.'),
      keyfile: textOrNothing.describe('apt: the name of a keyring for `signed-by`.'),
      root: textOrNothing.describe('dnf: the root of another system, whose rpm database gets the key.'),
    }),
    async run({ path, text, keyserver, keyid, saltenv, aptkey, keydir, keyfile, root }, caller) {
      const context = caller.derive({ saltenv });
      const request = { key_url: path, key_text: text, keyserver, keyid };
      if (!asksForKey(request)) throw new UserError('One of path, text, or keyserver with keyid is required');
      const isConfined = !aptkey || keydir !== undefined || keyfile !== undefined;
      if ((await packagesOf(context)).kind !== 'apt') {
        if (isConfined) throw new UserError('rpm has no keyring for one repository: give that its `gpgkey`');
        if (keyserver) throw new UserError("'keyserver' is for apt; rpm takes a key from `path` or `text`");
        const stdin = keyringContent(await readKeys(context, request), '.asc');
        await runOrFail(context.host.commands, ['rpm', `--root=${root ?? '/'}`, '--import', '-'], { stdin });
        return true;
      }
      if (root !== undefined) throw new UserError("'root' is for dnf");
      const name = keyfile ?? (path && basename(path.replace(/\?.*/, '')));
      if (isConfined && !name)
        throw new UserError('You must define the name of the key file to save the key. See keyfile argument');
      const keyring = isConfined && name ? resolve(keydir ?? '/etc/apt/keyrings', name) : trustedKeyring(request);
      await installKey(context, { request, keyring, isShared: isConfined });
      return true;
    },
  }),
};
