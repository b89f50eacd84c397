import { dirname } from 'node:path';
import {
  type Applied,
  type ApplyContext,
  backUp,
  type FileAction,
  type FileAttributes,
  type FileContent,
  forgetDownload,
  forgetSecret,
  handlesSecret,
  heldSecret,
  holdsSecret,
  makeFolders,
  markSecret,
  performAction,
  shellCall,
  transparent,
  UNFORESEEN,
} from '@saltern/kit';
import { messageOf, UserError } from '@saltern/values';
import type { FileStep } from '../steps.ts';
import type { Content } from './compare.ts';
import { setFlags } from './flags.ts';
import { type Label, setLabel } from './selinux.ts';

interface Write {
  readonly path: string;
  readonly content: Content;
  readonly attributes: FileAttributes;
  /** Missing parents are made, with these. */
  readonly parents?: FileAttributes;
  /** A symbolic link at the path is replaced, not followed. */
  readonly replacesLink?: boolean;
  /** No symbolic link between this folder and the path is followed. */
  readonly root?: string;
  readonly check?: { readonly commands: readonly string[]; readonly folder?: string; readonly suffix?: string };
  readonly backup?: string;
  readonly keepsSource?: boolean;
  /** Some of the old contents are in the new, so a secret that the file held may still be there. */
  readonly merges?: boolean;
  /** As in `WantedContent`. */
  readonly isSecret?: boolean;
}

export interface ContentStep extends FileStep {
  readonly write?: Write;
  readonly label?: { readonly path: string; readonly wanted: Label };
  /** The flags before and after, and what is done while they are off. */
  readonly flags?: { readonly path: string; readonly from: string; readonly to: string; readonly action?: FileAction };
}

/** What the first command to fail said of a private copy of the new contents. */
async function objection(context: ApplyContext, { check, attributes }: Write, content: FileContent): Promise<string> {
  if (check === undefined || check.commands.length === 0) return '';
  const { files, commands } = context.host;
  const folder = check.folder || context.host.process.temporaryFolder();
  const candidate = files.writeTemporary(folder, content, { uid: attributes.uid }, check.suffix);
  try {
    for (const command of check.commands) {
      const line = `${command.trim()} "$1"`;
      const { argv, privateInput } = shellCall(commands, '/bin/sh', line, holdsSecret(context, command));
      const { status, stdout, stderr } = await commands.query([...argv, 'sh', candidate], { privateInput });
      if (status !== 0)
        return ['check_cmd execution failed', stdout.trimEnd(), stderr.trimEnd()].filter(Boolean).join('\n');
    }
    return '';
  } finally {
    files.remove(candidate);
  }
}

/** Returns a warning if it leaves the backup out. */
function keepBackup(context: ApplyContext, { path, backup }: Write): string[] {
  const where = backup || context.settings.backup_mode;
  if (['', 'False'].includes(where) || context.host.files.status(path)?.kind !== 'file') return [];
  if (where !== 'minion' && where !== 'both') return [`No backup was kept: backup must be minion, not ${where}`];
  if (heldSecret(context, path)) return [`No backup of ${path} was kept, since it held a sealed value`];
  backUp(context, path);
  return [];
}

function put({ host: { files } }: ApplyContext, write: Write, content: FileContent): void {
  const { path, root, attributes, parents } = write;
  try {
    if (parents) makeFolders(files, dirname(path), parents);
    if (root !== undefined) files.beneath(root, path, (pinned) => files.replace(pinned, content, attributes));
    else if (write.replacesLink) files.replace(path, content, attributes);
    else if ((files.status(path)?.kind ?? 'file') === 'file') files.write(path, content, attributes);
    else files.replace(files.realPath(path), content, attributes);
  } catch (cause) {
    throw new UserError(`Failed to commit change to ${path}: ${messageOf(cause)}`, { cause });
  }
}

async function contentOf({ content }: Write, { host }: ApplyContext): Promise<FileContent> {
  if (Buffer.isBuffer(content)) return content;
  return host.assumed && content.location.kind === 'remote'
    ? UNFORESEEN
    : { copyOf: (await content.fetch()).localPath };
}

async function applyWrite(write: Write, context: ApplyContext): Promise<Applied | undefined> {
  const wanted = write.content;
  const content = await contentOf(write, context);
  if (context.host.assumed) return void put(context, write, content);
  try {
    const comment = await objection(context, write, content);
    if (comment) return { failed: true, comment };
    const warnings = keepBackup(context, write);
    const isSecret = write.isSecret ?? handlesSecret(context);
    if (isSecret) markSecret(context, write.path);
    put(context, write, content);
    // Again, since the path leads elsewhere once a link has been replaced.
    if (isSecret) markSecret(context, write.path);
    else if (!write.merges) forgetSecret(context, write.path);
    return { warnings };
  } finally {
    if (write.keepsSource === false && !Buffer.isBuffer(wanted)) forgetDownload(context, wanted.url);
  }
}

async function applyContent(step: ContentStep, context: ApplyContext): Promise<Applied | undefined> {
  const { path = '', from = '', to = '' } = step.flags ?? {};
  // An immutable file cannot be changed, and a rewritten one has no flags, so they come off first and go on last.
  await setFlags(context.host, path, from, '');
  try {
    if (step.flags?.action) await performAction(context.host, step.flags.action);
    if (step.label) return await setLabel(context.host, step.label.path, step.label.wanted);
    return step.write && (await applyWrite(step.write, context));
  } finally {
    if (to && context.host.files.status(path)) await setFlags(context.host, path, '', to);
  }
}

export const applyContentStep = transparent(applyContent);
