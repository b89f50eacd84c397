import type { ApplyContext, Chunk, Context, Planned, Step } from '@saltern/engine';
import { REQUISITES } from '@saltern/engine';
import type { LateReader, Source } from '@saltern/kit';
import { digestOfContent, Leaves, orUnknown, sha256, UNKNOWN } from './digest.ts';

/** The fields by which the file states' own steps say what they write. */
interface KnownStep extends LateReader<ApplyContext> {
  readonly write?: { readonly path: string; readonly content: Buffer | Source; readonly merges?: boolean };
  readonly rewrite?: unknown;
  readonly backup?: unknown;
}

/** What one state is about to do, as digests. They could give a secret away, and never leave the minion. */
export interface Sighting {
  /** Of its steps. Absent if it has none. */
  readonly effect?: string;
  /** What the run works out anew and must find the same: its slots, its templates and the files that it writes whole. */
  readonly inputs: ReadonlyMap<string, string>;
  /** It may change more than a preview can pretend. */
  readonly isOpaque: boolean;
  /** What it does depends on what some file of the machine holds. */
  readonly readsFiles: boolean;
}

export type StepTest = (step: Step, state: Planned['state']) => boolean;

/** Global arguments that bear on what a state's steps come to. */
const SURROUNDINGS = ['runas', 'umask', 'provider', 'check_cmd', 'retry', 'undo'];
/** Of a step: its words, its preview's code, and what its state happened to read of the machine or the cache. */
const BESIDE_THE_POINT = ['would', 'finalComment', 'pretend', 'verify', 'readLate', 'facts', 'survey'];

export const activeSteps = ({ steps }: Planned['plan']): KnownStep[] => steps.filter(({ isQuiet }) => !isQuiet);

function essenceOf(step: KnownStep, isSeenThrough: boolean): object {
  const left = isSeenThrough ? [...BESIDE_THE_POINT, 'changes', 'preview'] : BESIDE_THE_POINT;
  const essence = Object.fromEntries(Object.entries(step).filter(([name]) => !left.includes(name)));
  // The name of an edit's backup may have the time in it.
  return step.rewrite ? { ...essence, backup: Boolean(step.backup) } : essence;
}

/** The contents that a step takes from elsewhere as it is applied. */
function lateContents({ action, readLate }: KnownStep, context: ApplyContext): Promise<string> {
  return orUnknown(async () => {
    const content = action?.do === 'copy' ? { copyOf: action.from } : await readLate?.(context);
    if (typeof content === 'string' || content instanceof Uint8Array) return sha256(content);
    return content && context.host.files.digest(content.copyOf, 'sha256');
  });
}

async function effectOf(planned: Planned, isSeenThrough: StepTest): Promise<Leaves> {
  const { state, args, facts, plan, values, context } = planned;
  const steps = activeSteps(plan);
  const leavesOf = (made: KnownStep[]): Promise<Leaves> =>
    new Leaves(context).add(made.map((step) => essenceOf(step, isSeenThrough(step, state))));
  const leaves = (await leavesOf(steps)).withoutChance(
    await leavesOf(activeSteps(state.plan(args, facts))),
    !steps.every((step) => isSeenThrough(step, state)),
  );
  // Where the steps do not tell all, the arguments that they were made from do.
  if (leaves.isPartial || plan.unmet !== undefined || steps.some((step) => 'facts' in step)) await leaves.add(args);
  for (const step of steps) await leaves.add(await lateContents(step, context));
  return leaves.add(SURROUNDINGS.map((name) => values.get(name)));
}

const isLocal = (content: Buffer | Source): boolean => !Buffer.isBuffer(content) && content.location.kind === 'local';

/** `rendered` has the digests of the state's templates, and gains those that its steps render. */
export async function sight(
  planned: Planned,
  rendered: ReadonlyMap<string, string>,
  isSeenThrough: StepTest,
): Promise<Sighting> {
  const { state, plan, values, context } = planned;
  const steps = activeSteps(plan);
  const effect = steps.length > 0 ? await effectOf(planned, isSeenThrough) : undefined;
  const inputs = new Map(rendered).set('its arguments', (await new Leaves(context).add(values)).digest);
  const writes = steps.flatMap(({ write }) => write ?? []);
  for (const { path, content, merges } of writes) {
    const digest = merges || isLocal(content) ? UNKNOWN : await digestOfContent(content);
    if (digest !== UNKNOWN) inputs.set(`the contents of ${path}`, digest);
  }
  const written = new Set(writes.map(({ content }) => content));
  return {
    effect: effect?.digest,
    inputs,
    // A source that is not simply written is unpacked.
    isOpaque: steps.some((step) => !isSeenThrough(step, state)) || !!effect?.sources.some((one) => !written.has(one)),
    readsFiles:
      steps.some(({ rewrite, action }) => rewrite || action?.do === 'edit' || action?.do === 'copy') ||
      writes.some(({ content, merges }) => merges || isLocal(content)),
  };
}

/** Of the files that a state would replace, whose diffs may be hidden. */
export async function digestOfReplaced({ plan, context }: Planned): Promise<string> {
  const digests: string[] = [];
  for (const { write } of activeSteps(plan))
    if (write) digests.push(await orUnknown(() => digestOfFile(context, write.path)));
  return sha256(digests.join());
}

const digestOfFile = ({ host: { files } }: Context, path: string): string | undefined =>
  files.status(path)?.kind === 'file' ? files.digest(path, 'sha256') : undefined;

/** For a state that a preview could not follow: its arguments as written, whichever way their secrets were sealed. */
export async function digestOfWritten({ args }: Chunk, context: Context): Promise<string> {
  const open = (text: string): Promise<string> => {
    const plain = context.provenance?.marks.plain(text) ?? text;
    return context.secrets.open(plain, () => {}).catch(() => plain);
  };
  const own = [...args].filter(([name]) => !REQUISITES.has(name) && name !== 'order');
  return (await new Leaves(context, open).add(own)).digest;
}
