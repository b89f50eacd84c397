import { dirname } from 'node:path';
import {
  absolutePath,
  asIfNew,
  attributeChanges,
  defaultFileMode,
  defineState,
  findOwner,
  folderModeFor,
  formatMode,
  handlesSecret,
  hasChanges,
  type InspectContext,
  isDirectory,
  NO_SOURCE_FOUND,
  type Plan,
  PRIVATE_MODE,
  recentAccounts,
  settled,
  usesTemplate,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import { type ManagedArgs, managedArgs } from './arguments.ts';
import { contentChange, sideOf, sideOfContent } from './compare.ts';
import { hasContents, unusedArguments, wantedContent } from './contents.ts';
import { flagsReversal, listFlags, normalFlags } from './flags.ts';
import { differsInSubstance, ignoresChanges } from './ignored-changes.ts';
import { labelChange, labelOf } from './selinux.ts';
import { applyContentStep, type ContentStep } from './write.ts';

type Facts = Awaited<ReturnType<typeof inspect>>;

export const setToChange = (path: string): string =>
  `The file ${path} is set to be changed\nNote: No changes made, actual changes may\nbe different due to other states.`;

async function inspect(args: ManagedArgs, context: InspectContext) {
  const { files } = context.host;
  const path = absolutePath(args.name, context.host);
  const given = hasContents(args);
  const templated = usesTemplate(args);
  const old = args.follow_symlinks ? files.status(path) : files.linkStatus(path);
  if (old?.kind === 'directory' || path.endsWith('/')) throw new UserError(`Specified target ${path} is a directory`);

  if (!old && !given && args.create && Array.isArray(args.source)) throw new UserError(NO_SOURCE_FOUND);
  const wanted = given && (old ? args.replace : args.create) ? await wantedContent(args, path, context) : undefined;
  const templates = wanted?.rendered ? [wanted.rendered] : [];
  const isNew = old?.kind !== 'file' && wanted !== undefined;
  const isSecret = handlesSecret(context);
  const usualMode =
    isNew && isSecret ? PRIVATE_MODE : isNew && wanted.fromSource ? defaultFileMode(context.host) : undefined;
  const shown = { showsChanges: args.show_diff ?? args.show_changes, showsNewFile: args.new_file_diff };
  const diff = wanted && (await contentChange(context, { path, content: wanted.content, ...shown }, old));
  return {
    path,
    old,
    /** What changes of owner and mode are reported against. */
    before: old ?? asIfNew(context.host),
    owner: findOwner(recentAccounts(context), args),
    mode: (args.mode === 'keep' ? wanted?.sourceMode : args.mode) ?? usualMode,
    hasParent: old !== undefined || isDirectory(files, dirname(path)),
    flags: args.attrs !== undefined && old ? normalFlags(await listFlags(context.host, path)) : '',
    label: args.selinux && old ? await labelOf(context.host, path) : undefined,
    /** Absent where the contents are not managed. */
    wanted,
    diff,
    /** The contents differ only in what the state says to ignore. */
    isSlight:
      wanted !== undefined &&
      diff !== undefined &&
      !isNew &&
      ignoresChanges(args) &&
      !differsInSubstance(sideOf(context, path), await sideOfContent(context, wanted.content), args),
    // Of a template that was not rendered we cannot tell what it mentions.
    unused: templated && given && !wanted?.rendered ? [] : unusedArguments(args.variables, templates),
  };
}

function writeStep(args: ManagedArgs, { path, old, before, owner, mode, wanted, diff }: Facts): ContentStep {
  const { uid, gid } = owner;
  const folderMode = args.dir_mode ?? (args.mode === undefined ? undefined : folderModeFor(mode));
  const changes = attributeChanges(before, owner, mode);
  return {
    write: {
      path,
      content: wanted?.content ?? Buffer.alloc(0),
      attributes: { uid, gid, mode },
      parents: args.makedirs ? { uid, gid, mode: folderMode } : undefined,
      replacesLink: !args.follow_symlinks,
      check: { commands: args.check_cmd, folder: args.tmp_dir, suffix: args.tmp_ext },
      backup: args.backup,
      keepsSource: args.keep_source,
    },
    changes: wanted ? { diff, ...changes } : { new: `file ${path} created`, ...changes },
    preview: old ? undefined : { newfile: path, diff: args.new_file_diff ? diff : undefined },
  };
}

function attributeSteps({ follow_symlinks }: ManagedArgs, { path, old, before, owner, mode }: Facts): ContentStep[] {
  const changes = attributeChanges(before, owner, old?.kind === 'symlink' ? undefined : mode);
  const attributes = { uid: owner.uid, gid: owner.gid, mode };
  const action = { do: follow_symlinks ? 'attributes' : 'linkAttributes', path, attributes } as const;
  return hasChanges(changes) ? [{ action, changes }] : [];
}

function labelSteps({ selinux }: ManagedArgs, { path, label }: Facts): ContentStep[] {
  if (selinux === undefined) return [];
  const changes = label ? labelChange(label, selinux) : {};
  return changes ? [{ label: { path, wanted: selinux }, isOpaque: true, changes }] : [];
}

function withFlags({ attrs }: ManagedArgs, { path, old, flags }: Facts, steps: ContentStep[]): ContentStep[] {
  if (attrs === undefined) return steps;
  const to = normalFlags(attrs);
  const kept = steps.map(({ action, ...step }) => ({
    ...step,
    ...(flags && { isOpaque: true }),
    flags: { path, from: flags, to: flags, action },
  }));
  if (to === flags) return kept;
  const changes = { attrs: { old: flags, new: to } };
  return [...kept, { flags: { path, from: flags, to }, isOpaque: true, changes, preview: old ? { attrs: to } : {} }];
}

function comments({ path, old, mode, wanted }: Facts, changing: boolean): Pick<Plan, 'would' | 'did'> {
  if (old && !wanted) {
    const modes = `${formatMode(mode ?? 0)} from its current state of ${formatMode(old.mode)}`;
    return {
      would: `File ${path} ${(mode ?? old.mode) === old.mode ? 'not updated' : `will be updated with permissions ${modes}`}`,
      did: changing ? '' : `File ${path} exists with proper permissions. No changes made.`,
    };
  }
  if (changing) return { would: setToChange(path), did: wanted ? `File ${path} updated` : 'Empty file' };
  return { would: `The file ${path} is in the correct state`, did: `File ${path} is in the correct state` };
}

function plan(args: ManagedArgs, facts: Facts): Plan<ContentStep> {
  const { path, old, owner, diff, unused } = facts;
  if (!old && !args.create) return { ...settled(`File ${path} is not present and is not set for creation`), unused };
  const changes = !old || diff !== undefined ? [writeStep(args, facts)] : attributeSteps(args, facts);
  const steps = withFlags(args, facts, [...changes, ...labelSteps(args, facts)]);
  const isQuiet = facts.isSlight && steps.every(({ changes = {} }) => Object.keys(changes).join() === 'diff');
  const unmet = owner.missing ?? (facts.hasParent || args.makedirs ? undefined : 'Parent directory not present');
  const { would, did } = comments(facts, steps.length > 0);
  return { steps, would, did, unmet, unused, fields: isQuiet ? { skip_req: true } : undefined };
}

const managed = defineState({
  doc: `Ensures that a file exists with the given contents, owner and mode. The contents come from a source, the state itself, pillar or grains, and may be a template.

The file is written beside the old one, synced and renamed over it. So a reader sees the old file or the new, and a full disk leaves the old one. It keeps the old one's ACL, extended attributes, capabilities and SELinux label, which takes GNU \`cp\`. If the file has several hard links, only \`name\` gets the new contents.

A mount point, such as \`/etc/hosts\` in a container, is written in place, as is a file under \`/proc\` or \`/sys\`. A pipe or device at \`name\` is replaced by the file, except under \`/dev\`.

A Jinja template sees \`name\`, \`source\`, \`user\`, \`group\`, \`mode\`, the state's other arguments, \`defaults\` and \`context\`. Each wins over those before it. A template must be UTF-8. Without \`template\` a source is copied byte for byte.

A new file that gets a sealed value has the mode 0600, unless \`mode\` is given. A file that exists keeps its mode. The minion remembers such files and hides their diffs from then on, also in copies that states make of them.

A diff is reported for files of up to 4 MiB. A missing user, group or parent folder fails a run but not a preview, since an earlier state may bring it.`,
  examples: [
    '/etc/app.conf:\n  file.managed:\n    - source: salt://app/app.conf\n    - template: jinja',
    '/etc/motd:\n  file.managed:\n    - contents: |\n        This machine is managed by Saltern.',
    `/etc/shop/tls.key:
  file.managed:
    - contents_pillar: shop:tls_key
    - user: shop
    - mode: '0600'
    - makedirs: True
    - show_changes: False`,
    `/etc/sudoers.d/deploy:
  file.managed:
    - source: salt://sudo/deploy
    - mode: '0440'
    - check_cmd: /usr/sbin/visudo -c -f`,
    `/usr/local/bin/tool:
  file.managed:
    - source: https://example.com/tool
    - source_hash: https://example.com/SHA256SUMS
    - source_hash_sig: https://example.com/SHA256SUMS.asc
    - keyring: /etc/keys/vendor.gpg
    - mode: '0755'`,
  ],
  args: managedArgs,
  keywords: 'variables',
  reportsUnused: true,
  inspect,
  plan,
  apply: applyContentStep,
  undoable: 'yes',
  reversal: {
    ...flagsReversal,
    obstacle: ({ selinux }, { label }) =>
      selinux && label && labelChange(label, selinux) ? "the file's old SELinux label is not kept" : undefined,
  },
});

export const states = { managed };
