import { serveParent } from '@saltern/channel';
import { unpack } from '@saltern/codecs';
import { createDaemonLogger, restoreMasterConfig } from '@saltern/config';
import { contextOver, type MinionParts } from '@saltern/runtime';
import { Provenance } from '@saltern/template';
import { clone, describeError } from '@saltern/values';
import { masterAsMinion } from '../orchestration/master-minion.ts';
import type { WorkerCalls } from '../render/tasks.ts';
import { masterIdOf } from '../runs/master-id.ts';
import { filesNamed } from './files.ts';
import { type RenderedReaction, readReactions } from './reactions.ts';
import { renderReactorFile } from './render.ts';
import { REACTOR_USER, type ReactorTask } from './task.ts';

/** A file that fails is logged, and costs only its own reactions. */
async function reactionsTo(task: ReactorTask, parts: MinionParts): Promise<RenderedReaction[]> {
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
  const environment = await context.renderEnvironment();
  const found: RenderedReaction[] = [];
  const about = (file: string): string => `Reactor ${file}, for the event ${event.tag}:`;
  const report = (file: string) => (error: unknown) => void log.error(`${about(file)} ${describeError(error)}`);
  for (const entry of task.entries) {
    for (const file of (await filesNamed(entry, tree).catch(report(entry))) ?? []) {
      const rendered = await renderReactorFile(file, event, environment).catch(report(file.label));
      if (!rendered) continue;
      const { reactions, faults, warnings } = readReactions(rendered, file.path);
      for (const fault of faults) log.error(`${about(file.label)} ${fault}`);
      for (const warning of warnings) log.warn(`${about(file.label)} ${warning}`);
      found.push(...reactions.map((reaction) => ({ ...reaction, file: file.label })));
    }
  }
  return found;
}

/** The worker of the reactor's `RenderPool`. */
export function renderReactions(): Promise<never> {
  const signature = { user: REACTOR_USER, jid: '' };
  let parts: MinionParts;
  return serveParent<WorkerCalls<ReactorTask, RenderedReaction[]>>({
    async start(given) {
      const config = restoreMasterConfig(given);
      const [log, id] = [createDaemonLogger(config.settings), await masterIdOf(config.settings)];
      parts = await masterAsMinion(config, log, id, signature);
    },
    render(task) {
      signature.jid = task.jid;
      return reactionsTo(task, parts);
    },
  });
}
