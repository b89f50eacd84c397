import { dirname } from 'node:path';
import {
  applyEdit,
  arg,
  attributeChanges,
  defineFunction,
  defineState,
  type EditStep,
  editSteps,
  findOwner,
  hasChanges,
  inspectTarget,
  isDirectory,
  joinLines,
  modeArg,
  notFound,
  openExistingTarget,
  openTarget,
  ownerArgs,
  type Plan,
  pathArg,
  refused,
  runEdit,
  settled,
  transparent,
} from '@saltern/kit';
import { isTruthy, type Value } from '@saltern/values';
import * as z from 'zod';
import { editLine, lineArgs } from './line-modes.ts';
import { NO_CHANGES } from './replace.ts';

const backupSuffix = (backup: Value): string =>
  isTruthy(backup) ? `.${new Date().toISOString().slice(0, 19).replace(/[T:]/g, '-')}` : '';

const lineState = defineState({
  doc: `Adds, replaces or deletes one line of a file.

It never adds a line twice. The file may have up to 400 MiB and ten million lines.`,
  examples: ['/etc/app.conf:\n  file.line:\n    - mode: replace\n    - match: ^port\n    - content: port 80'],
  args: z.object({
    name: pathArg,
    ...lineArgs,
    create: arg.flag.default(false).describe('Create the file if it is missing.'),
    ...ownerArgs,
    file_mode: modeArg.optional().describe("The file's permissions."),
  }),
  async inspect(args, context) {
    const { files, accounts } = context.host;
    const target = await inspectTarget(context, args.name);
    const { path } = target.file;
    const [status, hasFolder] = [files.status(path), isDirectory(files, dirname(path))];
    return { target, status, hasFolder, owner: findOwner(accounts, args), backup: backupSuffix(args.backup) };
  },
  plan(args, { target, status, hasFolder, owner, backup }): Plan<EditStep> {
    const { file } = target;
    if (!status && !args.create) return args.quiet ? settled(NO_CHANGES) : refused(notFound(target));
    const body = joinLines(file, editLine(file.lines, args));
    const [edit] = editSteps(target, body, { show_changes: args.show_changes, backup });
    const repaired = status ? attributeChanges(status, owner, args.file_mode) : {};
    if (status && !edit && !hasChanges(repaired)) return settled(NO_CHANGES);
    const attributes = { uid: owner.uid, gid: owner.gid, mode: args.file_mode };
    const changes = { ...(edit?.changes ?? (status ? {} : { diff: 'New file' })), ...repaired };
    return {
      steps: [{ rewrite: { file, body }, backup: edit?.backup, attributes, changes }],
      would: 'Changes would be made',
      did: 'Changes were made',
      unmet: hasFolder ? owner.missing : 'Parent directory not present',
    };
  },
  apply: transparent((step, context) => {
    const { path, bytes } = step.rewrite.file;
    // First, so that a file that is to be private is so before the line is in it.
    if (bytes !== undefined) context.host.files.setAttributes(path, step.attributes ?? {});
    applyEdit(step, context);
  }),
});

const lineFunction = defineFunction({
  doc: 'Adds, replaces or deletes one line of a file, and returns the diff, or False if nothing changed.',
  examples: ["salt '*' file.line /etc/hosts match=old-db mode=delete"],
  args: z.object({ path: pathArg, ...lineArgs }),
  run(args, context) {
    const target = (args.quiet ? openTarget : openExistingTarget)(context, args.path);
    const { file } = target;
    if (file.bytes === undefined) return false;
    const options = { show_changes: args.show_changes, backup: backupSuffix(args.backup) };
    return runEdit(context, target, joinLines(file, editLine(file.lines, args)), options) || false;
  },
});

export const states = { line: lineState };
export const functions = { line: lineFunction };
