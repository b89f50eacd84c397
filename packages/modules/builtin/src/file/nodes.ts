import {
  absolutePath,
  arg,
  attributeChanges,
  defineState,
  type FileKind,
  findOwner,
  hasChanges,
  modeArg,
  ownerArgs,
  type Plan,
  queryOrFail,
  refused,
  runOrFail,
  settled,
} from '@saltern/kit';
import * as z from 'zod';
import type { FileStep } from './steps.ts';

const NODES: Record<'b' | 'c' | 'p', readonly [FileKind, string]> = {
  b: ['block', 'Block device'],
  c: ['character', 'Character device'],
  p: ['fifo', 'Fifo pipe'],
};

interface NodeStep extends FileStep {
  /** A node to make, with the operands of `mknod` after its path. */
  readonly node?: { readonly path: string; readonly operands: readonly string[] };
}

const mknod = defineState({
  doc: 'Ensures that a named pipe or a device file exists with the given owner and mode. It replaces nothing.',
  examples: ['/run/app.fifo:\n  file.mknod:\n    - ntype: p'],
  undoable: 'yes',
  args: z.object({
    name: arg.text.describe('The absolute path.'),
    ntype: z.enum(['b', 'c', 'p'], 'must be b, c or p').describe('A block device, a character device or a pipe.'),
    major: arg.integer.default(0).describe("A device's major number."),
    minor: arg.integer.default(0).describe("A device's minor number."),
    ...ownerArgs,
    mode: modeArg.default(0o600).describe('The permissions in octal.'),
  }),
  async inspect(args, { host }) {
    const path = absolutePath(args.name, host);
    const old = host.files.linkStatus(path);
    const isDevice = old?.kind === 'block' || old?.kind === 'character';
    const numbers = isDevice ? (await queryOrFail(host.commands, ['stat', '-c', '%t %T', path])).trim() : undefined;
    return { path, old, numbers, owner: findOwner(host.accounts, args) };
  },
  plan({ ntype, major, minor, mode }, { path, old, numbers, owner }): Plan<NodeStep> {
    const [kind, noun] = NODES[ntype];
    const action = { do: 'linkAttributes', path, attributes: { uid: owner.uid, gid: owner.gid, mode } } as const;
    const setTo = (verb: string) => ({ would: `${noun} ${path} is set to be ${verb}`, did: '', unmet: owner.missing });
    if (old === undefined) {
      const node = { path, operands: [ntype, ...(ntype === 'p' ? [] : [major, minor].map(String))] };
      const changes = { new: `${noun} ${path} created.` };
      return {
        steps: [
          { node, touches: [path] },
          { action, changes, preview: {} },
        ],
        ...setTo('created'),
      };
    }
    if (old.kind !== kind)
      return refused(`File ${path} exists and is not a ${noun.toLowerCase()}. Refusing to continue`);
    if (numbers !== undefined && numbers !== `${major.toString(16)} ${minor.toString(16)}`) {
      return refused(`${noun} ${path} exists and has a different major/minor. Refusing to continue`);
    }
    const changes = attributeChanges(old, owner, mode);
    if (!hasChanges(changes)) return settled(`${noun} ${path} is in the correct state`);
    return { steps: [{ action, changes }], ...setTo('changed') };
  },
  async apply({ node }, { host: { files, commands } }) {
    if (node === undefined) return;
    // With `-m` it would set the mode by name, after the node could have been swapped for a link.
    await files.pin(node.path, (at) => runOrFail(commands, ['mknod', '--', at, ...node.operands], { umask: 0o177 }));
  },
});

export const states = { mknod };
