import { randomBytes } from 'node:crypto';
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { currentUser, type JobAccepted, MasterSocket, noReturnText } from '@saltern/client';
import { loadMasterConfig } from '@saltern/config';
import { type LooseRecord, type Mapping, mapping, UserError, type Value } from '@saltern/values';
import type { Command } from 'commander';
import { type CommonFlags, configSource, createCommand, openOperatorLog, parseCommand } from '../flags/command.ts';
import { addOutputFlags, type OutputFlags, outputOverrides } from '../flags/output.ts';
import { addTargetFlags, targetingOf } from '../flags/target.ts';
import { createPrinter } from '../output/printer.ts';
import { seconds } from '../salt/flags.ts';
import { reportNoMatch } from '../salt/follow.ts';
import { JobView } from '../salt/job-view.ts';
import { loginOf } from '../salt/login.ts';

type CopyFlags = CommonFlags & OutputFlags & { readonly chunked?: true; readonly timeout?: number };

interface Source {
  readonly path: string;
  /** Where it goes under a destination that is a folder. */
  readonly name: string;
  readonly isFolder?: boolean;
}

const CHUNK_BYTES = 8 * 2 ** 20;

function sourcesOf(path: string, chunked: boolean): Source[] {
  const status = statSync(path, { throwIfNoEntry: false });
  if (!status) throw new UserError(`There is no file ${path}`);
  if (!status.isDirectory()) return [{ path, name: basename(path) }];
  if (!chunked) throw new UserError(`${path} is a folder`, { hint: '--chunked copies folders.' });
  return ['', ...readdirSync(path, { recursive: true, encoding: 'utf8' }).sort()].flatMap((name) => {
    const source = { path: join(path, name), name: join(basename(path), name) };
    const inner = statSync(source.path);
    if (inner.isFile()) return source;
    if (!inner.isDirectory()) return [];
    // Any other folder comes into being with its first file.
    const needsPiece = (inner.mode & 0o005) !== 0o005 || readdirSync(source.path).length === 0;
    return needsPiece ? { ...source, isFolder: true } : [];
  });
}

/** The arguments of `cp.recv_chunked` for each piece of a file; an empty file is one empty piece. */
async function* piecesOf({ path, isFolder }: Source): AsyncGenerator<LooseRecord> {
  const transfer = randomBytes(8).toString('hex');
  let [offset, chunk] = [0, undefined as Buffer | undefined];
  for await (const next of isFolder ? [] : createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
    if (chunk) yield { transfer, offset, chunk, last: false };
    [offset, chunk] = [offset + (chunk?.length ?? 0), next];
  }
  yield { transfer, offset, chunk: isFolder ? undefined : (chunk ?? new Uint8Array()), last: true };
}

export function copyCommand(): Command {
  const command = createCommand('salt-cp', 'Copies files from the master to the minions that a target matches.')
    .argument('<target>', "A glob for the minions' ids, unless a flag says otherwise")
    .argument('<paths...>', 'The files, and last the destination on the minions')
    .option('-n, --no-compression', 'Nothing is compressed either way')
    .option('-C, --chunked', 'Also copy folders, make missing ones, and give files the modes that they have here')
    .option('-t, --timeout <time>', 'How long a minion may take to accept a piece', seconds);
  return addOutputFlags(addTargetFlags(command, '-C'));
}

export async function run(argv: string[]): Promise<number> {
  const command = copyCommand();
  const { flags, operands } = parseCommand<CopyFlags>(command, argv);
  const [target = '', ...paths] = operands;
  const dest = paths.pop() as string;
  if (paths.length === 0) command.error('error: name a file and a destination');
  const config = loadMasterConfig(configSource(flags, outputOverrides(flags)));
  const printer = await createPrinter(config.settings, openOperatorLog(config, flags));
  const socket = new MasterSocket(config.settings.sock_dir, await loginOf({}, config.settings));
  const sources = paths.flatMap((path) => sourcesOf(path, flags.chunked === true));
  const intoFolder = sources.length > 1 || paths.some((path) => statSync(path).isDirectory());

  let targeting = targetingOf(flags, target);
  const results = new Map<Value, Value>();
  const failed = new Set<string>();
  for (const source of sources) {
    const own = statSync(source.path).mode & 0o777;
    // A file that is not public here is not made so there.
    const mode = flags.chunked || (own & 0o004) === 0 ? own : undefined;
    for await (const piece of piecesOf(source)) {
      const kwargs = mapping({
        dest: intoFolder ? join(dest, '/') : dest,
        name: source.name,
        makedirs: flags.chunked,
        mode,
        ...piece,
      });
      const calls = [{ fun: 'cp.recv_chunked', args: [], kwargs }];
      const updates = socket.follow({
        ...targeting,
        calls,
        compound: false,
        user: currentUser(),
        timeoutSeconds: flags.timeout,
      });
      const view = new JobView((await updates.next()).value as JobAccepted, new Map());
      for await (const update of updates) view.take(update);
      if (view.jid === '' && results.size === 0) return reportNoMatch();
      for (const { minion, condition, retcode } of view.minions.values()) {
        const value = view.returns?.get(minion);
        if (retcode !== 0) failed.add(minion);
        const copied = (results.get(minion) ?? []) as Mapping;
        results.set(
          minion,
          retcode === 0
            ? new Map([...copied, ...(value as Mapping)])
            : (value ?? noReturnText(condition, view.jid) ?? null),
        );
      }
      targeting = { target: [...view.minions.keys()].filter((minion) => !failed.has(minion)), targetType: 'list' };
    }
  }
  printer.print(results);
  return failed.size > 0 ? 1 : 0;
}
