import { defineState, type Plan, planned, type Step, settled } from '@saltern/kit';
import { assumeNewRepos } from '../pkg/assumed.ts';
import { installKey } from './apt-keys.ts';
import { planPresent, refreshAfterEdit, reposOf, stepsOf, warningsOf } from './edits.ts';
import { type RepoEdit, type RepoRequest, repoArgs } from './provider.ts';

const CAVEAT =
  'This may cause pkg states to behave differently than stated if this action is repeated without test=True, ' +
  'due to the differences in the configured repositories.';

export const states = {
  managed: defineState({
    doc: `Ensures that a package repository is configured, with its signing key.

An edit keeps every byte that it does not touch. An undo puts back the repository and apt's keys, but a key that rpm has imported stays.

On apt, \`name\` is a source line, also for a \`*.sources\` file. A source with the same type, URL and suite and a component in common is the same repository, in whichever file it is. Missing components are added, and others stay. If you take an option such as \`arch=\` out of \`name\`, it is removed from the state's own \`file\`. Other files keep it. A stanza that stands for several sources is split when one of them changes.

apt's key goes into the \`signed-by\` keyring. It replaces what that held, unless another repository names the keyring too. Without \`signed-by\` it goes into \`/etc/apt/trusted.gpg.d\`, where it is trusted for every repository. \`apt-key\` is never used.

On dnf and zypper, \`name\` is the id or alias, and any other argument is an option of the repository. Setting one of \`baseurl\`, \`mirrorlist\` and \`metalink\` removes the others. On zypper, \`cache\` sets \`keeppackages\`, and \`gpgautoimport: True\` trusts the key that the repository comes with.`,
    examples: [
      `deb [signed-by=/etc/apt/keyrings/shop.gpg] https://apt.example.com stable main:
  pkgrepo.managed:
    - file: /etc/apt/sources.list.d/shop.list
    - key_url: salt://shop/key.asc`,
      `shop:
  pkgrepo.managed:
    - humanname: Shop for Enterprise Linux
    - baseurl: https://rpm.example.com/el9/
    - gpgcheck: 1
    - gpgkey: https://rpm.example.com/key.asc`,
    ],
    undoable: 'yes',
    args: repoArgs,
    keywords: 'options',
    inspect: (args, context) => planPresent(context, args),
    plan(args, edit): Plan<Step & { readonly key?: RepoEdit['key']; readonly edited?: RepoRequest }> {
      const [subject, warnings] = [`repo '${args.name}'`, warningsOf(edit)];
      const last = edit.last ? [{ ...edit.last, isQuiet: edit.changes === undefined }] : [];
      if (edit.changes === undefined)
        return { ...settled(`Package ${subject} already configured`), steps: last, warnings };
      const steps = [
        ...(edit.key ? [{ key: edit.key, touches: [edit.key.keyring] }] : []),
        ...stepsOf(edit),
        { changes: edit.changes, touches: [] },
        ...last,
        // The package lists are a cache, which no undo puts back. What they will offer, no preview can tell.
        { edited: args, touches: [], pretend: assumeNewRepos, isOpaque: true },
      ];
      const would = `Package ${subject} would be configured. ${CAVEAT}`;
      return { steps, warnings, would, did: `Configured package ${subject}` };
    },
    apply: ({ key, edited }, context) => (key ? installKey(context, key) : edited && refreshAfterEdit(context, edited)),
  }),
  absent: defineState({
    doc: `Ensures that a package repository is not configured. With \`keyid\`, the key that was fetched for it goes too.

On apt it removes the components that \`name\` has, and the source with the last of them. Disabled sources stay. A file in \`sources.list.d\`, \`yum.repos.d\` or \`repos.d\` is deleted with its last repository.`,
    examples: ['deb https://apt.example.com stable main: pkgrepo.absent'],
    undoable: 'yes',
    args: repoArgs.pick({ name: true, ppa: true, keyid: true, copr: true, basedir: true, strict_config: true }),
    inspect: async (args, context) => (await reposOf(context, args)).planAbsent(args),
    plan({ name }, edit) {
      if (edit.changes === undefined) return settled(`Package repo ${name} is absent`);
      const would = `Package repo '${name}' will be removed. ${CAVEAT}`;
      return planned(stepsOf(edit), { changes: edit.changes, preview: {}, would, did: `Removed repo ${name}` });
    },
  }),
};
