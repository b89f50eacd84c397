import { on } from 'node:events';
import { loadJobArguments } from '@saltern/builtin';
import { pack, unpack } from '@saltern/codecs';
import { createDaemonLogger, restoreMasterConfig } from '@saltern/config';
import { contextOver, type MinionParts } from '@saltern/runtime';
import { Provenance } from '@saltern/template';
import { clone, describeError, type Mapping } from '@saltern/values';
import { masterAsMinion } from '../orchestration/master-minion.ts';
import type { WorkerMessage } from '../render/tasks.ts';
import { masterIdOf } from '../runs/master-id.ts';
import { filesNamed } from './files.ts';
import { type Reaction, readReactions } from './reactions.ts';
import { renderReactorFile } from './render.ts';
import { REACTOR_USER, type ReactorTask } from './task.ts';

/** A file that fails is logged, and costs only its own reactions. */
async function reactionsTo(task: ReactorTask, parts: MinionParts): Promise<(Reaction & { file: string })[]> {
  const { log } = parts;
  const event = { tag: task.tag, data: unpack(task.data) };
  parts.catalog.startAfresh?.();
  const tree = parts.upstream.openFiles();
  const context = contextOver(
    { ...parts, provenance: new Provenance() },
    clone(await parts.grains.current()),
    new Map(),
    tree,
  );
  const [environment, writing] = [await context.renderEnvironment(), await loadJobArguments()];
  const found: (Reaction & { file: string })[] = [];
  const about = (file: string): string => `Reactor ${file}, for the event ${event.tag}:`;
  const report = (file: string) => (error: unknown) => void log.error(`${about(file)} ${describeError(error)}`);
  for (const entry of task.entries) {
    for (const file of (await filesNamed(entry, tree).catch(report(entry))) ?? []) {
      const rendered = await renderReactorFile(file, event, environment).catch(report(file.label));
      if (!rendered) continue;
      const { reactions, faults, warnings } = readReactions(rendered, file.path, writing);
      for (const fault of faults) log.error(`${about(file.label)} ${fault}`);
      for (const warning of warnings) log.warn(`${about(file.label)} ${warning}`);
      found.push(...reactions.map((reaction) => ({ ...reaction, file: file.label })));
    }
  }
  return found;
}

/** A worker of a `RenderPool`: first it is sent the config, then one event at a time. */
export async function renderReactions(): Promise<void> {
  const send = (message: WorkerMessage) => process.send?.(message);
  const signature = { user: REACTOR_USER, jid: '' };
  let parts: MinionParts | undefined;
  for await (const [packed] of on(process, 'message')) {
    const message = unpack(packed) as Mapping;
    if (!parts) {
      const config = restoreMasterConfig(message);
      const [log, id] = [createDaemonLogger(config.settings), await masterIdOf(config.settings)];
      parts = await masterAsMinion(config, log, id, signature);
      send('started');
      continue;
    }
    try {
      const task = Object.fromEntries(message) as ReactorTask;
      signature.jid = task.jid;
      send(pack(await reactionsTo(task, parts)));
    } catch (error) {
      send({ error: describeError(error) });
    }
  }
}
