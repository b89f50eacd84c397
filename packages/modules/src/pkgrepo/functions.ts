import { UserError } from '@saltern/data';
import { arg, defineFunction, type FunctionDefinition } from '@saltern/engine';
import * as z from 'zod';
import { packagesOf } from '../pkg/session.ts';
import { applyEdit, planPresent, refreshIfAsked, reposOf, warningsOf } from './edits.ts';
import { aptRepoArgs, repoArgs } from './provider.ts';

const { name: repo, ...settings } = repoArgs.shape;

/** These belong to the module `pkg`. */
export const repoFunctions: Record<string, FunctionDefinition> = {
  list_repos: defineFunction({
    doc: 'Returns the repositories: on apt a list for each URL, on dnf the options of each id.',
    args: z.object({}),
    run: async (_args, context) => (await reposOf(context)).list(),
  }),
  get_repo: defineFunction({
    doc: 'Returns one repository, or an empty mapping.',
    args: z.object({ repo }),
    run: async (args, context) => (await reposOf(context)).describe(args.repo) ?? {},
  }),
  mod_repo: defineFunction({
    doc: 'Adds or changes a repository as `pkgrepo.managed` does, and returns it.',
    args: z.object({ repo, ...settings }),
    keywords: 'options',
    async run(args, context) {
      const isDnf = (await packagesOf(context)).manager.kind === 'dnf';
      // To change one option of a repository that is switched off does not switch it on.
      const isOff = isDnf && /^(0|false|no|off)$/i.test(String((await reposOf(context)).describe(args.repo)?.enabled));
      const request = {
        ...args,
        name: args.repo,
        enabled: args.enabled ?? (isOff ? args.disabled === false : undefined),
      };
      const edit = await planPresent(context, request);
      for (const warning of warningsOf(edit)) context.log.warn(warning);
      await applyEdit(context, edit);
      await refreshIfAsked(context, request);
      return { [args.repo]: (await reposOf(context)).describe(args.repo) ?? {} };
    },
  }),
  del_repo: defineFunction({
    doc: 'Removes a repository, and says from which files.',
    args: z.object({ repo }),
    async run(args, context) {
      const edit = (await reposOf(context)).planAbsent({ name: args.repo });
      if (edit.rewrites.length === 0) throw new UserError(`Repo ${args.repo} doesn't exist`);
      await applyEdit(context, edit);
      return edit.rewrites.map(({ file }) => `Repo '${args.repo}' has been removed from ${file.path}.`).join('\n');
    },
  }),
  add_repo_key: defineFunction({
    doc: 'apt: adds a signing key, which is trusted for every repository unless `keyfile` is given.',
    args: z.object({
      path: aptRepoArgs.key_url,
      text: aptRepoArgs.key_text,
      keyserver: aptRepoArgs.keyserver,
      keyid: aptRepoArgs.keyid,
      keydir: arg.text.default('/etc/apt/keyrings').describe('The folder of `keyfile`.'),
      keyfile: arg.text.optional().describe('The name of a keyring for `signed-by`.'),
    }),
    async run({ path, text, keydir, keyfile, ...fromServer }, context) {
      if ((await packagesOf(context)).manager.kind !== 'apt')
        throw new UserError("dnf takes a repository's key from its `gpgkey`");
      const { asksForKey, installKey, trustedKeyring } = await import('./apt-keys.ts');
      const request = { key_url: path, key_text: text, ...fromServer };
      if (!asksForKey(request)) throw new UserError('One of path, text, or keyserver with keyid is required');
      await installKey(context, request, keyfile === undefined ? trustedKeyring(request) : `${keydir}/${keyfile}`);
      return true;
    },
  }),
};
